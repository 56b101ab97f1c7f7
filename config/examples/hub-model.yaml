# The shortest config: a published model, and photographs in folders named by class or by synset.
model:
  architecture: timm:resnet18.a1_in1k
data:
  test: photos
