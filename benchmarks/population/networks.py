"""Five small architectures that train in seconds."""

from torch import Tensor, nn


def _block(inputs: int, outputs: int, stride: int = 1, activation: type = nn.ReLU) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation())


def _head(features: int, hidden: int, classes: int) -> list[nn.Module]:
    return [nn.Flatten(), nn.Linear(features, hidden), nn.ReLU(), nn.Linear(hidden, classes)]


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(_block(width, width), _block(width, width, 1, nn.Identity))

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.branch(x)).relu()


def pooled(channels: int, side: int, classes: int) -> nn.Module:
    """Batch norm and max pooling."""
    layers = [_block(channels, 8), nn.MaxPool2d(2), _block(8, 24), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, *_head(24 * (side // 4) ** 2, 96, classes))


def lenet(channels: int, side: int, classes: int) -> nn.Module:
    """Wide kernels and average pooling, with no normalisation."""
    first = [nn.Conv2d(channels, 8, 5, padding=2), nn.ReLU(), nn.AvgPool2d(2)]
    second = [nn.Conv2d(8, 16, 5, padding=2), nn.ReLU(), nn.AvgPool2d(2)]
    return nn.Sequential(*first, *second, *_head(16 * (side // 4) ** 2, 120, classes))


def strided(channels: int, side: int, classes: int) -> nn.Module:
    """Strided convolutions, with no pooling."""
    layers = [nn.Conv2d(channels, 16, 4, 2, 1), nn.ReLU(), nn.Conv2d(16, 32, 4, 2, 1), nn.ReLU()]
    return nn.Sequential(*layers, *_head(32 * (side // 4) ** 2, 100, classes))


def resnet(channels: int, _side: int, classes: int) -> nn.Module:
    """Seven convolutions, two shortcuts and global average pooling."""
    layers = [_block(channels, 16, 2), _block(16, 24, 2), _Residual(24), _block(24, 48, 2)]
    pooling = [_Residual(48), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    return nn.Sequential(*layers, *pooling, nn.Linear(48, classes))


def vgg(channels: int, side: int, classes: int) -> nn.Module:
    """Four convolutions with SiLU, dropout and one linear layer."""
    layers = [_block(channels, 8, 1, nn.SiLU), nn.MaxPool2d(2), _block(8, 16, 1, nn.SiLU)]
    layers += [nn.MaxPool2d(2), _block(16, 32, 1, nn.SiLU), _block(32, 32, 1, nn.SiLU)]
    head = [nn.Flatten(), nn.Dropout(0.2), nn.Linear(32 * (side // 8) ** 2, classes)]
    return nn.Sequential(*layers, nn.MaxPool2d(2), *head)


NETWORKS = {network.__name__: network for network in (pooled, lenet, strided, resnet, vgg)}
