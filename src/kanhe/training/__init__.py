"""Training and calibrating the model, on one platform or in a federation."""
