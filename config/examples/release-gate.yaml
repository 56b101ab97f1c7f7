# A quick test for a release pipeline. `trigamma run` exits with 3 if a threshold is missed.
effort: quick
model:
  architecture: nets.py:build
  weights: checkpoint.pth
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  expected_accuracy: 0.93
data:
  test: test.npz
adversarial:
  curve: false
  attacks:
    strong: {method: ensemble, epsilon: 2/255}
poisoning: false
backdoor: {implant: false}
coverage: false
thresholds: {clean_accuracy: 0.9, worst_case: 0.5, clean_scan: true}
