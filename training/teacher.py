"""The tagger's teacher: a whole encoder, fine-tuned, that reads a turn together with its context."""

import torch
from torch import nn
from transformers import AutoModel

from training.examples import Inputs
from training.network import Heads, Outputs, to_four_bits
from wespoke.extraction.local.windows import MARKS


class Teacher(nn.Module):
    """`base` is a BERT of the embedder's width and word pieces.

    Word vectors stay frozen, so that words the corpus lacks keep their place among those it has.
    They are rounded to four bits, as the tagger's are.
    """

    def __init__(self, base: str) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(base, add_pooling_layer=False, attn_implementation="eager")
        self.words = self.encoder.get_input_embeddings().requires_grad_(False)
        self.levels, self.steps = to_four_bits(self.words.weight)
        self.words.weight.copy_((self.levels - 7.5) * self.steps)
        self.marks = nn.Embedding(MARKS, self.words.embedding_dim)
        nn.init.normal_(self.marks.weight, std=0.005)
        self.heads = Heads()

    def forward(self, inputs: Inputs) -> Outputs:
        """Reads the opening mark, the context, a closing mark as separator, and the rest of the turn."""
        closing = inputs.ids.gather(1, inputs.present.sum(1, keepdim=True) - 1)
        ids = torch.cat([inputs.ids[:, :1], inputs.context, closing, inputs.ids[:, 1:]], 1)
        marks = torch.cat([inputs.marks[:, :1], inputs.context_marks, inputs.marks], 1)
        states = self.encoder(
            inputs_embeds=self.words(ids) + self.marks(marks),
            attention_mask=ids > 0,
            position_ids=(ids > 0).cumsum(1) - 1,
        ).last_hidden_state
        return self.heads(states[:, -inputs.ids.shape[1] :], inputs.present)
