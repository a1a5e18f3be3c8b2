"""Three parties train a digit classifier of their own, each on a third of the data."""

import torch
from sklearn.datasets import load_digits

from kanhe import TorchLearner, initialise
from kanhe.federation import Optimiser, Plan, Stop, run_locally


def learner(share: str) -> TorchLearner:
    digits = load_digits()
    pixels = torch.tensor(digits.data[int(share) : 1500 : 3] / 16).float()
    labels = torch.tensor(digits.target[int(share) : 1500 : 3])
    layers = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.ReLU(), torch.nn.Linear(32, 10))

    def batch_loss(model, step):
        rows = torch.randint(len(labels), (32,))
        return torch.nn.functional.cross_entropy(model(pixels[rows]), labels[rows]), len(rows)

    return TorchLearner(initialise(layers, seed=0), batch_loss)


if __name__ == "__main__":
    plan = Plan(learner("0").model, Optimiser(learning_rate=0.03), Stop(max_rounds=150))
    print(run_locally(plan, learner, ["0", "1", "2"], directory="digits-job"))
