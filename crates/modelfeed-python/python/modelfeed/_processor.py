"""The processor of chats, with the signatures of transformers."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _native, _saving
from ._batch import BatchFeature, as_batch
from ._call import Call
from ._chats import Chats, Conversation, Request, to_chats
from ._collator import Collator, Pack
from ._errors import Notice, OptionError, RequestError
from ._hub import locate
from ._model import Media, Model
from ._options import Options
from ._plan import Plan, rows_of
from ._prepared import CacheStats, Prepared
from ._tokenizer import Tokenizer
from ._variables import take_variables

if TYPE_CHECKING:
    from typing_extensions import Unpack

_TOKENIZER_OPTIONS = ("padding_side", "pad_token")


class Processor:
    """Turns chats, with images and videos or of text alone, into the tensors that one model takes.

    For an image encoder, call it with `images` alone.

    Threads may share one. It pickles with its files, and keeps working after `fork`.
    """

    __slots__ = ("_model", "_tokenizer")

    def __init__(self, model: Model) -> None:
        """Use `from_pretrained`."""
        self._model = model
        self._tokenizer = Tokenizer(model.label, model.files, model.native.tokenizer)
        self._tokenizer.padding_side = model.native.padding_side
        self._tokenizer.pad_token = model.options.get("pad_token") or self._tokenizer.pad_token

    @classmethod
    def from_pretrained(
        cls,
        folder_or_hub_id: str | os.PathLike[str],
        threads: int | None = None,
        *,
        revision: str | None = None,
        subfolder: str | os.PathLike[str] | None = None,
        token: str | bool | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        local_files_only: bool = False,
        chat_template: str | None = None,
        media_root: str | os.PathLike[str] | Literal[False] | None = None,
        unconfined: bool = False,
        fetch: bool = False,
        fetch_private: bool = False,
        fetch_timeout: float | None = None,
        cache_bytes: int = 0,
        **options: Any,
    ) -> Processor:
        """Loads a model folder, or the small files of a model on the Hugging Face Hub.

        Args:
            threads: The most threads that one call uses; by default one for each core.
            revision, subfolder, token, cache_dir, local_files_only: As in transformers.
            chat_template: Jinja source to use in place of the model's, or the name of one of its own.
            media_root: The folder that media paths start at and may not leave. By default they
                start at the working directory and may lead anywhere. `False` reads no file.
            unconfined: Lets paths and links leave `media_root`.
            fetch: Downloads images and videos given by http(s) URL, from public addresses.
            fetch_private: Downloads from private and loopback addresses too.
            fetch_timeout: The seconds that one chat's downloads may take together; 30 by default.
            cache_bytes: Keeps the tensors of recent images and videos, up to so many bytes.
            **options: Any of `Options`, and the model's image and video settings.
        """
        media = Media.of(media_root, unconfined, fetch, fetch_private, fetch_timeout)
        folder = locate(
            folder_or_hub_id,
            revision=revision,
            subfolder=subfolder,
            token=token,
            cache_dir=cache_dir,
            local_files_only=local_files_only,
        )
        files = _native.processor_files(folder)
        options["threads"] = threads
        return cls(Model(folder, files, options, media, chat_template, cache_bytes))

    @property
    def tokenizer(self) -> Tokenizer:
        """The model's tokenizer. Calls follow its `padding_side`, `pad_token` and `truncation_side`."""
        return self._tokenizer

    @property
    def chat_template(self) -> str | None:
        """The Jinja source of the model's chat template. It can be replaced."""
        return self._model.native.template

    @chat_template.setter
    def chat_template(self, source: str) -> None:
        self._model = self._model.with_template(source)

    @property
    def image_token(self) -> str:
        """The placeholder that stands for an image in a prompt. It is empty if there is none."""
        return self._model.native.image_token

    @property
    def image_token_id(self) -> int | None:
        """The id of `image_token`."""
        return self._tokenizer.token_to_id(self.image_token)

    @property
    def video_token(self) -> str | None:
        """The placeholder that stands for a video in a prompt, if the model takes video."""
        return self._model.native.video_token

    @property
    def video_token_id(self) -> int | None:
        """The id of `video_token`, if it is a token."""
        return self._tokenizer.token_to_id(self.video_token or "")

    @property
    def cache_stats(self) -> CacheStats | None:
        """How its cache is doing, if it has one."""
        stats = self._model.native.cache_stats()
        return None if stats is None else CacheStats(*stats)

    def apply_chat_template(
        self,
        conversation: Conversation | Sequence[Conversation],
        chat_template: str | None = None,
        tools: Sequence[Mapping[str, Any] | Callable[..., Any]] | None = None,
        documents: Sequence[Mapping[str, Any]] | None = None,
        add_generation_prompt: bool = False,
        continue_final_message: bool | str = False,
        return_assistant_tokens_mask: bool = False,
        tokenize: bool = False,
        return_tensors: str | None = "auto",
        return_dict: bool = False,
        load_audio_from_video: bool = False,
        processor_kwargs: Mapping[str, Any] | None = None,
        sanitize_control_tokens: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        """Renders one conversation or several, and with `tokenize` encodes them.

        Returns the prompt or prompts; with `tokenize`, the `input_ids`; and with `return_dict` as
        well, a `BatchFeature`. The keywords of `__call__` may be given here or in
        `processor_kwargs`. Any other keyword is a variable for the template, and gets a `Notice`
        if the template does not read it. Messages may be dicts, pydantic models or dataclasses.

        A special token typed in a message stays ordinary text unless `sanitize_control_tokens` is
        `False` or `allow_special` names it. A prompt returned as text has lost that protection.
        """
        if load_audio_from_video:
            raise OptionError("load_audio_from_video is not supported")
        if sanitize_control_tokens and not tokenize:
            raise OptionError("sanitize_control_tokens needs tokenize=True")
        model = self._model.with_template(chat_template)
        images = kwargs.pop("images", None)
        variables = take_variables(kwargs, model, stacklevel=2)
        keywords = {**(processor_kwargs or {}), **kwargs}
        if return_tensors != "auto":
            keywords["return_tensors"] = return_tensors
        if sanitize_control_tokens is not None:
            keywords["allow_special"] = None if sanitize_control_tokens else "all"
        images = keywords.pop("images", images)
        call = Call.read(
            keywords, self._tokenizer, model.native.returns_torch, return_assistant_tokens_mask
        )
        native = self._configured(call.options, model)

        chats, is_batch = to_chats(
            conversation,
            images,
            tools=tools,
            documents=documents,
            add_generation_prompt=bool(add_generation_prompt),
            continue_final_message=continue_final_message == "content" or continue_final_message,
            chat_template_kwargs=variables,
        )
        if not tokenize:
            prompts, notices = zip(*native.render(chats), strict=True)
            _warn(notices)
            return list(prompts) if is_batch else prompts[0]
        plan = native.plan_call(chats, call.video_metadata, call)
        _warn(plan.notices())
        batch = call.finish(plan)
        return batch if return_dict else batch["input_ids"]

    def __call__(
        self,
        images: Any = None,
        text: str | Sequence[str] | None = None,
        videos: Any = None,
        audio: None = None,
        **kwargs: Any,
    ) -> BatchFeature:
        """Encodes finished prompts, in which every special token counts, with their media.

        Args:
            images: One image, a list, or a list for each prompt. An image is a path, the bytes of
                a file, a Pillow image, or a numpy or torch array of `uint8`.
            text: One prompt or several, with an `image_token` or a `video_token` for each item.
            videos: One video, a list, or a list for each prompt. A video is a path, the bytes of a
                file, an array of frames, or a list of Pillow images.
            **kwargs: `return_tensors`, `padding`, `truncation`, `max_length`,
                `add_special_tokens`, `return_attention_mask`, `return_mm_token_type_ids`,
                `video_metadata`, any of `Options` and the model's image and video settings, flat
                or in `text_kwargs`, `images_kwargs` and `videos_kwargs`. Truncation that would cut
                an image or a video is refused.
        """
        if audio is not None and len(audio) > 0:
            raise RequestError("audio is not supported")
        call = Call.read(kwargs, self._tokenizer, self._model.native.returns_torch)
        plan = self._plan_prompts(text, images, videos, call)
        _warn(plan.notices())
        return call.finish(plan)

    def encode(
        self,
        chats: Chats,
        *,
        return_tensors: Literal["np", "pt"] = "np",
        pack: Pack = False,
        **options: Unpack[Options],
    ) -> BatchFeature:
        """Encodes conversations, requests or rows of a dataset as one padded batch.

        A request or a row is a dict, and is read as the command line reads it.

        With `pack` the chats lie end to end in one line, and `position_ids` start again at each.
        `"transformers"` gives the keywords by which a model of transformers keeps them apart.
        `True` gives `cu_seq_lens` for a kernel of your own; such a model would mix them up.
        """
        plan = self._configured(options).plan(to_chats(chats)[0], pack)
        _warn(plan.notices())
        return as_batch(plan.encode(), return_tensors)

    def collator(
        self,
        *,
        return_tensors: Literal["np", "pt"] = "pt",
        pack: Pack = False,
        **options: Unpack[Options],
    ) -> Callable[[Sequence[Any]], BatchFeature]:
        """A `collate_fn` for training: `encode` with `labels`. It pickles.

        It takes chats, rows, and the items of a `ChatDataset` or an `EncodedDataset`.
        """
        options = {"labels": True, **options}
        self._configured(options)
        _native.check_pack(pack)
        return Collator(self, return_tensors, pack, dict(options))

    def save_pretrained(self, save_directory: str | os.PathLike[str]) -> list[str]:
        """Writes files that modelfeed and transformers both load, and returns their paths.

        They have the chat template, the image and video settings, and what has been assigned on
        the tokenizer. Options that transformers does not have, such as `dtype`, are not saved.
        """
        model = self._model
        files = model.files | model.native.changed_files(model.label, model.files)
        # Some processors pad on a side of their own unless the files give one.
        assigned = self._tokenizer._assigned() | {"padding_side": self._tokenizer.padding_side}
        files = _saving.with_tokenizer_settings(files, assigned)
        return _saving.save(save_directory, files, _native.file_names()[1])

    @property
    def model_input_names(self) -> list[str]:
        """The tokenizer's. `Trainer` takes the first for the main input."""
        return self._tokenizer.model_input_names

    @overload
    def plan(
        self,
        chats: Conversation | Request,
        *,
        add_generation_prompt: bool | None = None,
        tools: Sequence[Mapping[str, Any]] | None = None,
        **kwargs: Any,
    ) -> Plan: ...

    @overload
    def plan(
        self,
        chats: Sequence[Conversation],
        *,
        add_generation_prompt: bool | None = None,
        tools: Sequence[Mapping[str, Any]] | None = None,
        **kwargs: Any,
    ) -> list[Plan]: ...

    def plan(
        self,
        chats: Chats,
        *,
        add_generation_prompt: bool | None = None,
        tools: Sequence[Mapping[str, Any]] | None = None,
        **kwargs: Any,
    ) -> Plan | list[Plan]:
        """The exact length of a chat and the place of each item; for several chats, a list.

        No image or frame is decoded, though each file is read for its `key`, and a `Size` can
        stand for an image. It takes what `encode` takes, and template variables as
        `apply_chat_template` does.
        """
        planned, is_batch = self._plan(chats, add_generation_prompt, tools, kwargs)
        plans = rows_of(planned)
        return plans if is_batch else plans[0]

    def prepare(
        self,
        chat: Conversation | Request,
        *,
        add_generation_prompt: bool | None = None,
        tools: Sequence[Mapping[str, Any]] | None = None,
        **kwargs: Any,
    ) -> Prepared:
        """As `plan` for one chat, whose tokens and items can then be encoded each by themselves."""
        if _native.split_batch(chat) is not None:
            raise RequestError("prepare takes one chat, not a batch")
        return Prepared(self._plan(chat, add_generation_prompt, tools, kwargs)[0])

    def urls(self, chats: Chats) -> list[str]:
        """The http(s) URLs of the images and videos of one chat or several, each once.

        A caller that fetches them itself passes `downloads={url: bytes}` to its next call.
        """
        each = _native.urls(to_chats(chats)[0])
        return list(dict.fromkeys(url for urls in each for url in urls))

    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        """`Tokenizer.decode`. As in transformers, spaces are never cleaned up for these models."""
        return self._tokenizer.decode(token_ids, skip_special_tokens, **kwargs)

    def batch_decode(
        self,
        sequences: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **kwargs: Any,
    ) -> list[str]:
        """`Tokenizer.batch_decode`."""
        return self._tokenizer.batch_decode(sequences, skip_special_tokens, **kwargs)

    def __repr__(self) -> str:
        return f"Processor({str(self._model.label)!r}, family={self._model.native.family!r})"

    def __getstate__(self) -> tuple[Model, dict[str, Any]]:
        return self._model, self._tokenizer._settings()

    def __setstate__(self, state: tuple[Model, dict[str, Any]]) -> None:
        model, settings = state
        Processor.__init__(self, model)
        self._tokenizer.__setstate__(settings)

    def _plan(
        self, chats: Chats, add_generation_prompt: bool | None, tools: Any, kwargs: dict[str, Any]
    ) -> tuple[_native.Plan, bool]:
        """The plan, and whether it is of a batch."""
        variables = take_variables(kwargs, self._model, stacklevel=3)
        requests, is_batch = to_chats(
            chats,
            add_generation_prompt=add_generation_prompt,
            tools=tools,
            chat_template_kwargs=variables or None,
        )
        return self._configured(kwargs).plan(requests, False), is_batch

    def _plan_prompts(self, text: Any, images: Any, videos: Any, call: Call) -> _native.Plan:
        prompts = None if text is None else [text] if isinstance(text, str) else list(text)
        native = self._configured(call.options)
        return native.plan_prompts(prompts, [images, videos, call.video_metadata], call)

    def _configured(
        self, options: Mapping[str, Any], model: Model | None = None
    ) -> _native.Processor:
        """With a call's options, and where they are silent with those set on the tokenizer."""
        own = {it: options.get(it) or getattr(self._tokenizer, it) for it in _TOKENIZER_OPTIONS}
        return (model or self._model).native.with_options({**options, **own})


def _warn(rows: Sequence[Sequence[str]]) -> None:
    for index, notices in enumerate(rows):
        for notice in notices:
            message = f"request [{index}]: {notice}" if len(rows) > 1 else notice
            warnings.warn(message, Notice, stacklevel=3)
