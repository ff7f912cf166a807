"""`dojo train` against PyTorch, from the same weights and batches."""

from pathlib import Path

import pytest
import torch
import transformers

TEXT = "".join(f"{n} and {n % 7} make {n + n % 7}.\n" for n in range(2000))
# Neither divides the blocks of attention or the chunks of the loss.
BATCH, CONTEXT = 4, 70
RATE, DECAY = 0.003, 0.1


def model_in(folder, kind, **settings):
    config = transformers.AutoConfig.for_model(kind, vocab_size=256, **settings)
    config.bos_token_id = config.eos_token_id = None
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    return model


def gpt2(folder, layers=2):
    return model_in(folder, "gpt2", n_embd=24, n_head=2, n_layer=layers, n_positions=80)


def qwen3(folder):
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 6}
    return model_in(
        folder, "qwen3", hidden_size=16, intermediate_size=40, num_hidden_layers=2, **heads
    )


def losses_in_pytorch(model, steps, teacher=None):
    groups = [
        {
            "params": [each for each in model.parameters() if each.ndim == rank],
            "weight_decay": decay,
        }
        for rank, decay in [(1, 0), (2, DECAY)]
    ]
    optimizer = torch.optim.AdamW(groups, RATE, (0.9, 0.95))
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / (steps // 20), (steps - done) / (steps // 5), 1)
    )
    ids, losses = torch.tensor(list(TEXT.encode())), []
    for step in range(steps):
        window = ids[step * BATCH * CONTEXT :][: BATCH * CONTEXT + 1]
        tokens = window[:-1].view(BATCH, CONTEXT)
        logits = model(tokens).logits.flatten(0, 1)
        loss = torch.nn.functional.cross_entropy(logits, window[1:])
        losses.append(loss.item())
        if teacher:
            taught = teacher(tokens).logits.flatten(0, 1).softmax(-1).detach()
            loss = (loss + torch.nn.functional.cross_entropy(logits, taught)) / 2
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        scheduler.step()
    return losses


@pytest.mark.parametrize(("make", "is_taught"), [(gpt2, False), (qwen3, True)])
def test_a_hundred_losses_match_and_transformers_loads_the_result(dojo, make, is_taught):
    Path("text.txt").write_text(TEXT)
    model, teacher = make("start"), gpt2("teacher", layers=1) if is_taught else None
    line = f"train start --data text.txt --steps 100 --batch {BATCH} --context {CONTEXT} --in-order"
    line += f" --lr {RATE} --weight-decay {DECAY} -o out" + " --teacher teacher" * is_taught
    assert dojo.json(line)["losses"] == pytest.approx(
        losses_in_pytorch(model, 100, teacher), abs=1e-3
    )

    trained, found = transformers.AutoModelForCausalLM.from_pretrained(
        "out", output_loading_info=True
    )
    assert not any(found.values())
    ids = transformers.AutoTokenizer.from_pretrained("out")("12 and é").input_ids
    assert ids == list("12 and é".encode())
    logits = [each(torch.tensor([ids])).logits for each in (trained, model)]
    torch.testing.assert_close(*logits, atol=0.01, rtol=0)
