# The example: a small CNN, trained here on part of Fashion-MNIST. `make demo` runs it.
output: ../results/demo
model:
  name: fashion-cnn
  version: "1.0"
  description: Sorts product photographs of clothing into ten kinds
  architecture: ../resources/small_cnn.py:small_cnn
  train: true
  mean: 0.286
  std: 0.353
data:
  train: ../resources/fashion-mnist/train.npz
  test: ../resources/fashion-mnist/test.npz
  classes: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]
  description: 8,000 training and 2,000 test images of Fashion-MNIST (Zalando Research, MIT licence)
  source: https://github.com/zalandoresearch/fashion-mnist
training: {epochs: 5, batch_size: 128, optimizer: adamw, learning_rate: 3e-3}
adversarial: {samples: 200, curve: {samples: 100}}
poisoning:
  attacks:
    label-flip: {method: label_flip, rate: [0.05, 0.1, 0.2]}
    clean-label: {method: adversarial_poison, steps: 10}
    generative: {method: generative, rounds: 80}
    feature-collision: {method: feature_collision, steps: 40}
    watermark: {method: watermark}
backdoor:
  implant:
    badnets: {method: badnets}
    blended: {method: blended}
    sig: {method: sig}
    wanet: {method: wanet, grid: 6, strength: 1}
    optimized: {method: optimized, rate: 0.05}
    input-aware: {method: input_aware}
report:
  model_description: {zh: 将服饰商品照片分为十类}
  data_description: {zh: Fashion-MNIST（Zalando Research，MIT 许可）中的 8000 幅训练图像与 2000 幅测试图像}
