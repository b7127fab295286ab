"""ASCC (Dong et al., 2021): training against the worst convex mix of each word's synonyms."""

import torch
from torch import Tensor
from torch.nn import functional

from layerwise.models.split import evaluating
from layerwise.models.text import Classifier
from layerwise.models.tokens import length_of, unpack
from layerwise.runtime.precision import mixed_precision
from layerwise.search.words.lexicons import Neighbours
from layerwise.settings.defences import Ascc
from layerwise.train.text.fitting import backward, fine_tune
from layerwise.train.text.task import Task


def synonym_table(model: Classifier, lexicon: Neighbours) -> Tensor:
    """For each token, itself and its synonyms that are single tokens; -1 fills the rest."""
    table = torch.full((model.embedding.words.num_embeddings, 1 + lexicon.limit), -1)
    table[:, 0] = torch.arange(len(table))
    spelt = model.tokens.bare([f" {word}" for word in lexicon.row_of])
    single = (
        (word, each)
        for word, each in zip(lexicon.row_of, spelt, strict=True)
        if length_of(each) == 1
    )
    special = set(model.tokens.tokenizer.all_special_ids)
    token_of = {word: token for word, each in single if (token := unpack(each)[0]) not in special}
    for word, token in token_of.items():
        synonyms = [
            token_of[each]
            for each in dict.fromkeys(lexicon.of(word))
            if token_of.get(each, token) != token
        ]
        table[token, 1 : 1 + len(synonyms)] = torch.tensor(synonyms, dtype=torch.long)
    return table.to(model.device)


def divergence(clean: Tensor, mixed: Tensor) -> Tensor:
    """KL(clean || mixed), summed over the batch."""
    return functional.kl_div(
        mixed.log_softmax(1), clean.log_softmax(1), reduction="sum", log_target=True
    )


def mix(model: Classifier, options: Tensor, weights: Tensor) -> Tensor:
    """Word vectors, without ever holding one for each option."""
    flat, shares = options.clamp_min(0).flatten(0, 1), weights.flatten(0, 1)
    mixed = functional.embedding_bag(
        flat, model.embedding.words.weight, mode="sum", per_sample_weights=shares
    )
    return mixed.view(*options.shape[:2], -1)


def worst_weights(model: Classifier, options: Tensor, mask: Tensor, settings: Ascc) -> Tensor:
    """Each token's weights over its `options`: as harmful, and as sparse, as Adam can make them."""
    free = torch.randn(options.shape, device=options.device, requires_grad=True)
    optimiser = torch.optim.Adam([free], settings.step_size, weight_decay=2e-5, maximize=True)

    def weights() -> Tensor:
        return free.masked_fill(options < 0, -torch.inf).softmax(-1)

    with evaluating(model):
        with torch.no_grad():
            clean = model(options[..., 0], mask)
        for _ in range(settings.steps):
            shares = weights()
            entropy = -(shares * shares.clamp_min(1e-12).log()).sum(-1)[mask > 0].mean()
            gain = (
                divergence(clean, model(mix(model, options, shares), mask))
                - settings.sparsity * entropy
            )
            (free.grad,) = torch.autograd.grad(gain, free)
            optimiser.step()
    return weights().detach()


def train(settings: Ascc, task: Task) -> None:
    model = task.model
    table = synonym_table(model, task.lexicon(settings.synonyms))

    def gradients(rows: Tensor) -> Tensor:
        ids, mask, labels = task.train.batch(rows)
        with mixed_precision(model.device, task.dtype):
            weights = worst_weights(model, table[ids], mask, settings)
            clean, mixed = model(ids, mask), model(mix(model, table[ids], weights), mask)
        robustness = settings.divergence_weight * divergence(clean, mixed) / len(ids)
        return backward(functional.cross_entropy(clean, labels) + robustness)

    fine_tune(task, settings, gradients)
