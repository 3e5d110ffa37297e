"""Random images, chats and settings, aimed at the edges."""

from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from fixtures.files import Json

Choices = dict[str, list[Any]]

WORDS = ["What", "is", "this?", "图片", "café", "\n", "\n\n", "  ", "12,5", "It's", "👩‍👧", "."]
SWITCH = [True, False]
COMMON: Choices = {
    "resample": [1, 2, 3],
    "do_rescale": SWITCH,
    "do_normalize": SWITCH,
    "rescale_factor": [0.01, 1 / 127.5],
    "image_mean": [[0.1, 0.45, 0.7], 0.3],
    "image_std": [[0.21, 0.5, 1.3], 0.7],
}
BOUNDS = [
    {"shortest_edge": low, "longest_edge": high} for low, high in [(900, 50176), (70000, 700001)]
]
PATCHES: Choices = {"do_resize": SWITCH, "temporal_patch_size": [1, 3]}
AREAS: Choices = {
    **PATCHES,
    "size": BOUNDS,
    "min_pixels": [4000, 9000],
    "max_pixels": [9000, 300000],
}
SIZES: list[Any] = [{"height": 96, "width": 96}, {"height": 120, "width": 75}, 150, [64, 90]]
SPLITTING: Choices = {
    "do_image_splitting": SWITCH,
    "size": [{"longest_edge": 700}, {"longest_edge": 1024}],
    "max_image_size": [{"longest_edge": 200}],
}
CROPPING: Choices = {
    "size": [*SIZES, {"shortest_edge": 201}, {"shortest_edge": 400}],
    "crop_size": SIZES,
    "do_resize": SWITCH,
    "do_center_crop": SWITCH,
    "do_pad": SWITCH,
}
# By the start of the image processor's name.
SETTINGS: dict[str, Choices] = {
    "Qwen2VL": AREAS,
    "PaddleOCRVL": AREAS,
    "Glm4": {**PATCHES, "size": BOUNDS},
    "Glm5": {
        **PATCHES,
        "min_image_tokens": [1, 100],
        "max_image_tokens": [1, 7, 150, 900],
        "patch_expand_factor": [2, 3],
    },
    "Kimi": {
        "max_patches": [10, 999],
        "size": [{"max_height": side, "max_width": side} for side in (9, 40)],
    },
    "Gemma3": {
        "do_pan_and_scan": [True],
        "pan_and_scan_min_crop_size": [20, 100],
        "pan_and_scan_max_num_crops": [1, 3, 6],
        "pan_and_scan_min_ratio_to_activate": [1.0, 1.7],
        "size": SIZES,
    },
    "Gemma4": {
        "max_soft_tokens": [70, 140, 560],
        "pooling_kernel_size": [1, 2],
        "do_resize": SWITCH,
    },
    "Pixtral": {"size": [*SIZES, {"longest_edge": 500}], "do_resize": SWITCH},
    "GotOcr2": {
        "crop_to_patches": SWITCH,
        "min_patches": [2, 4],
        "max_patches": [1, 4, 24],
        "size": SIZES,
    },
    "Llama4": {"max_patches": [1, 3, 24], "resize_to_max_canvas": SWITCH, "size": [112, 150]},
    "Lfm2Vl": {
        "do_image_splitting": SWITCH,
        "use_thumbnail": SWITCH,
        "use_image_special_tokens": SWITCH,
        "min_tiles": [1, 3],
        "max_tiles": [3, 6, 20],
        "min_image_tokens": [4, 32],
        "max_image_tokens": [128, 400],
        "max_pixels_tolerance": [1.0, 1.5],
        "tile_size": [144, 256],
        "downsample_factor": [1, 3],
    },
    "MiniCPM": {
        "max_slice_nums": [1, 4, 20],
        "scale_resolution": [100, 333],
        "slice_mode": SWITCH,
        "downsample_mode": ["4x"],
        "use_image_id": SWITCH,
    },
    "Idefics3": SPLITTING,
    "SmolVLM": SPLITTING,
    "Llava": {
        **dict.fromkeys(["do_resize", "do_center_crop", "do_pad"], SWITCH),
        "size": [48],
        "crop_size": [48],
    },
    "ConvNext": {**CROPPING, "crop_pct": [0.9, 1.0, 1.1]},
    **dict.fromkeys(["CLIP", "Siglip", "ViT", "Bit"], CROPPING),
}


def settings(random: Random, image_processor: str) -> Json:
    own = next((it for name, it in SETTINGS.items() if image_processor.startswith(name)), {})
    return some_of(random, own)


def some_of(random: Random, own: Choices) -> Json:
    chances = [(COMMON, 0.15), (own, 0.4)]
    return {
        key: random.choice(values)
        for choices, chance in chances
        for key, values in choices.items()
        if random.random() < chance
    }


def size(random: Random, aspect: int) -> tuple[int, int]:
    def near_a_multiple() -> int:
        unit = random.choice([14, 16, 28, 48, 112, 336, 448, 512])
        return unit * random.randint(1, 1600 // unit) + random.choice([-1, 0, 0, 0, 1])

    def side() -> int:
        spans = [(1, 40), (1, 400), (200, 1000), (600, 2400)]
        return random.randint(*random.choice(spans)) if random.random() < 0.7 else near_a_multiple()

    # Simple aspect ratios lie halfway between grids.
    scale = random.randint(1, 200)
    simple = (scale * random.randint(1, 12), scale * random.randint(1, 12))
    sides = simple if random.random() < 0.25 else (side(), side())
    return sides if max(sides) <= aspect * min(sides) else size(random, aspect)


def image(random: Random, folder: Path, aspect: int = 250) -> Json:
    """Noise, as a PNG or as a JPEG in any orientation, with at most this aspect ratio."""
    width, height = size(random, aspect)
    noise = np.random.default_rng(random.getrandbits(32)).bytes(3 * width * height)
    path = folder / f"{random.getrandbits(32):x}-{width}x{height}.{random.choice(['png', 'jpg'])}"
    exif = Image.Exif()
    if path.suffix == ".jpg":
        exif[ExifTags.Base.Orientation] = random.randint(1, 8)
    Image.frombytes("RGB", (width, height), noise).save(path, exif=exif, compress_level=0)
    return {"type": "image", "path": str(path)}


def text(random: Random) -> Json:
    words = random.choices(WORDS, k=random.randint(0, 6))
    return {"type": "text", "text": " ".join(["So", *words]) + random.choice(["", "\n"])}


def chat(random: Random, folder: Path) -> list[Json]:
    def question(images: int) -> Json:
        parts = [text(random), *(image(random, folder) for _ in range(images))]
        random.shuffle(parts)
        return {"role": "user", "content": parts}

    messages = [question(random.choice([1, 1, 1, 2]))]
    if random.random() < 0.3:
        messages += [
            {"role": "assistant", "content": [text(random)]},
            question(random.randint(0, 1)),
        ]
    return messages
