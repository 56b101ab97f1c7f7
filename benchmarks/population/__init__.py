"""Small clean and backdoored models, on which the scan is calibrated and then measured."""
