"""Describes a picture with SmolVLM: python generate.py PICTURE [QUESTION]"""

import sys
from typing import Any

import modelfeed
from transformers import AutoModelForImageTextToText

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def answer(model: Any, processor: Any, picture: Any, question: str) -> list[int]:
    """The ids of the model's answer. `processor` is ours or transformers': the code is the same."""
    content = [{"type": "image", "image": picture}, {"type": "text", "text": question}]
    inputs = processor.apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    output = model.generate(**inputs.to(model.device), max_new_tokens=24, do_sample=False)
    ids: list[int] = output[0, inputs["input_ids"].shape[1] :].tolist()
    return ids


if __name__ == "__main__":
    processor = modelfeed.Processor.from_pretrained(MODEL)
    model = AutoModelForImageTextToText.from_pretrained(MODEL, dtype="float32")
    ids = answer(model, processor, sys.argv[1], " ".join(sys.argv[2:]) or "Describe the picture.")
    print(processor.decode(ids, skip_special_tokens=True))
