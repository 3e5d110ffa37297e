"""The main job, for an environment that has only numpy: python installed.py MODEL PICTURE"""

import importlib.metadata
import sys
from pathlib import Path

import modelfeed

package = Path(modelfeed.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
installed = {it.name for it in importlib.metadata.distributions()}
assert installed - {"pip", "setuptools"} == {"modelfeed", "numpy"}, installed

processor = modelfeed.Processor.from_pretrained(sys.argv[1])
content = [{"type": "image", "path": sys.argv[2]}, {"type": "text", "text": "What is this?"}]
inputs = processor.apply_chat_template(
    [{"role": "user", "content": content}], tokenize=True, return_dict=True, return_tensors="np"
)
assert "What is this?" in processor.decode(inputs["input_ids"][0])
patches = inputs["image_grid_thw"].prod()
assert len(inputs["pixel_values"]) == patches == 4 * inputs["mm_token_type_ids"].sum() > 0
print({name: array.shape for name, array in inputs.items()})
