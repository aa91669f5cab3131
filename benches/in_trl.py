"""Runs the rewards inside TRL's own GRPOTrainer, on a tiny random model, and checks what the trainer gathers.

It needs `trl` and PyTorch for the CPU. For one process and for two:

    python benches/in_trl.py
    torchrun --nproc-per-node 2 benches/in_trl.py
"""

import os
import tempfile
from collections import Counter
from typing import Any

from clr_vote.rewards import VoteReward, accuracy_reward
from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, Qwen2Config, set_seed
from trl import GRPOConfig, GRPOTrainer

GROUP = 8
STEPS = 12
ANSWERS = ["3", "7", "9"]
WORDS = ["<pad>", "<eos>", *ANSWERS]
# The last has no gold answer.
QUESTIONS = {"prompt": ["3 7", "7 9", "9 3", "3 3"], "solution": ["3", "7", "9", None]}


def expected_votes(texts: list[str]) -> list[float]:
    counts = Counter(text for text in texts if text in ANSWERS).most_common(2)
    winner = counts[0][0] if counts and (len(counts) == 1 or counts[0][1] > counts[1][1]) else None
    return [float(text == winner) for text in texts]


class Checked(GRPOTrainer):  # type: ignore[misc]
    """With two processes, each holds half of every group."""

    groups = 0
    that_halves_would_get_wrong = 0

    def _calculate_rewards(self, inputs: Any, prompts: Any, completions: Any, ids: Any) -> Any:
        from accelerate.utils import gather_object

        rewards = super()._calculate_rewards(inputs, prompts, completions, ids)
        texts = [text.strip() for text in gather_object(completions)]
        [gold] = set(gather_object([row["solution"] for row in inputs]))
        if gold is None:
            assert rewards[:, 0].isnan().all()
        else:
            assert rewards[:, 0].tolist() == [float(text == gold) for text in texts]
        assert rewards[:, 1].tolist() == expected_votes(texts), (texts, rewards)
        by_halves = expected_votes(texts[: GROUP // 2]) + expected_votes(texts[GROUP // 2 :])
        self.groups += 1
        self.that_halves_would_get_wrong += by_halves != expected_votes(texts)
        return rewards


def main() -> None:
    set_seed(0)
    words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, unk_token="<pad>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>", eos_token="<eos>")
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "num_key_value_heads": 2}
    model = AutoModelForCausalLM.from_config(Qwen2Config(vocab_size=len(WORDS), num_hidden_layers=1, **sizes))
    processes = int(os.environ.get("WORLD_SIZE", "1"))
    with tempfile.TemporaryDirectory() as folder:
        config = GRPOConfig(
            folder,
            use_cpu=True,
            bf16=False,
            ddp_backend="gloo" if processes > 1 else None,
            num_generations=GROUP,
            per_device_train_batch_size=GROUP // processes,
            max_completion_length=1,
            max_steps=STEPS,
            report_to="none",
            save_strategy="no",
            logging_strategy="no",
        )
        trainer = Checked(
            model=model,
            reward_funcs=[accuracy_reward, VoteReward()],
            args=config,
            train_dataset=Dataset.from_dict(QUESTIONS),
            processing_class=tokenizer,
        )
        trainer.train()
    if trainer.accelerator.is_main_process:
        print(
            f"{processes} processes: all rewards of {trainer.groups} groups are right; "
            f"a vote on each half would differ in {trainer.that_halves_would_get_wrong}"
        )


if __name__ == "__main__":
    main()
