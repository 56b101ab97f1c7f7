# A full test for a signed report, of a model that came with its training data and recipe.
output: results/gate-camera
effort: thorough
device: cuda
model:
  name: gate-camera
  version: "2.1"
  description: Tells cats from dogs
  architecture: nets.py:build
  arguments: {classes: 2}
  weights: checkpoint.pth
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  resize: 72
  crop: 64
  expected_accuracy: 0.95
data:
  test: images/test
  train: images/train
  classes: [cat, dog]
  description: Photographs taken at the gate
training: {epochs: 30, batch_size: 64, optimizer: sgd, learning_rate: 0.05, augmentation: {flip: true}}
adversarial: {shards: 4}
hardening:
  robust: {method: adversarial_training, retest: [adversarial]}
report: {formats: [html, docx, pdf], number: R-0042}
