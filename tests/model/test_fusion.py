import pytest
import torch

from kanhe.model.fusion import TensorFusion


def explicit(weight, *embeddings):
    """As in the paper: append 1 to each, build the outer product, and apply a linear layer."""
    a, b, c = (torch.cat([z, torch.ones(len(z), 1, dtype=z.dtype)], 1) for z in embeddings)
    product = a[:, :, None, None] * b[:, None, :, None] * c[:, None, None, :]
    return product.flatten(1) @ weight.flatten(1).T


@pytest.mark.parametrize(("rows", "sizes"), [(1, (1, 1, 1)), (5, (7, 3, 4)), (8, (2, 9, 9))])
def test_equals_the_outer_product_in_values_and_gradients(rows, sizes):
    torch.manual_seed(0)
    fusion = TensorFusion(sizes, 6).double()
    embeddings = [torch.randn(rows, size, dtype=torch.double, requires_grad=True) for size in sizes]
    ours, theirs = fusion(*embeddings), explicit(fusion.weight, *embeddings)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-12)
    upstream, inputs = torch.randn_like(ours), [fusion.weight, *embeddings]
    gradients = [torch.autograd.grad(each, inputs, upstream) for each in (ours, theirs)]
    torch.testing.assert_close(*gradients, rtol=0, atol=1e-12)
