"""What is done with each block of rows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from .. import _native
from .._errors import OptionError, RequestError
from .._images import Size
from .._processor import Processor
from ._rows import id_of, printable, request_of, rows_of

# bfloat16 is kept as its bits.
DTYPES = {"u8": "u1", "i32": "i4", "i64": "i8", "f16": "f2", "bf16": "u2", "f32": "f4"}
_VERDICT = {"status": pa.string(), "error": pa.string(), "tokens": pa.int64()}
_PLACE = {"file": pa.string(), "row": pa.int64(), "line": pa.int64()}


class _Worker:
    """It is made on the driver, where a wrong option is refused before the job starts."""

    def __init__(self, processor: Processor, options: dict[str, Any]) -> None:
        self._processor, self._options = processor, {"threads": 1, **options}
        processor._configured(self._options)

    def _results(self, batch: pa.Table) -> list[dict[str, Any]]:
        native = self._processor._configured(self._options)
        return [self._result(native, row) for row in rows_of(batch)]

    def _result(self, native: _native.Processor, row: dict[str, Any]) -> dict[str, Any]:
        try:
            plan = native.plan([(request_of(row), [])], False)
            return {"tokens": plan.tokens()[0], **self._finish(plan)}
        except RequestError as error:
            return {"status": "refused", "error": printable(str(error))}

    def _finish(self, plan: _native.Plan) -> dict[str, Any]:
        raise NotImplementedError


class Check(_Worker):
    def __init__(self, processor: Processor, options: dict[str, Any], decode: bool) -> None:
        super().__init__(processor, options)
        self._decode = decode

    def __call__(self, batch: pa.Table) -> pa.Table:
        if taken := _VERDICT.keys() & batch.column_names:
            raise OptionError(f"the rows have a column {min(taken)} already; drop or rename it")
        results = self._results(batch)
        for name, kind in _VERDICT.items():
            batch = batch.append_column(name, pa.array([it.get(name) for it in results], kind))
        return batch

    def _finish(self, plan: _native.Plan) -> dict[str, Any]:
        if self._decode:
            plan.check_images()
        return {"status": "accepted"}


class Encode(_Worker):
    def __init__(self, processor: Processor, options: dict[str, Any]) -> None:
        super().__init__(processor, options)
        # Every block needs the same columns, also one without an image or a good row.
        names = pa.list_(pa.string())
        self._columns = {"id": pa.string(), **_VERDICT, "tensors": names, "dtypes": names}
        for name, dtype in self._outputs().items():
            self._columns[name] = pa.large_list(pa.from_numpy_dtype(np.dtype(DTYPES[dtype])))
            self._columns[f"{name}_shape"] = pa.list_(pa.int64())

    def __call__(self, batch: pa.Table) -> pa.Table:
        table = pa.Table.from_pylist(self._results(batch), pa.schema(self._columns))
        for name in _PLACE if _PLACE.keys() <= set(batch.column_names) else ():
            table = table.append_column(name, batch[name])
        return table

    def _result(self, native: _native.Processor, row: dict[str, Any]) -> dict[str, Any]:
        return {"id": id_of(row), **super()._result(native, row)}

    def _finish(self, plan: _native.Plan) -> dict[str, Any]:
        names, dtypes = zip(*plan.outputs(), strict=True)
        result: dict[str, Any] = {"status": "encoded", "tensors": names, "dtypes": dtypes}
        for name, array in plan.encode().items():
            flat = pa.array(array.ravel())
            if pa.large_list(flat.type) != self._columns.get(name):
                raise RequestError(
                    f"its {name} of {flat.type} has no column beside the other rows'"
                )
            result |= {name: flat, f"{name}_shape": array.shape}
        return result

    def _outputs(self) -> dict[str, str]:
        """The tensors of a row with each kind of item that the model takes."""
        processor, outputs = self._processor, dict[str, str]()
        native = processor._configured(self._options | {"max_tokens": None, "overflow": None})
        frames = {"type": "video", "video": [Size(224, 224)] * 64}
        image = {"type": "image", "image": Size(224, 224)}
        text = {"type": "text", "text": "Which colour?"}
        for token, part in (
            (processor.video_token, frames),
            (processor.image_token, image),
            (True, text),
        ):
            chat = [{"role": "user", "content": [part]}, {"role": "assistant", "content": "Black."}]
            try:
                outputs |= dict(native.plan([(chat, [])], False).outputs() if token else ())
            except RequestError:
                # Settings that no video fits must not keep the rows without one from a job.
                if part is not frames:
                    raise
        return outputs
