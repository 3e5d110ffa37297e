defmodule Modelfeed do
  @moduledoc """
  Chats, images and video to the tensors that a model takes, as Hugging Face transformers gives them.

    * `Modelfeed.Processor` plans and encodes chats, giving a `Modelfeed.Tensor` for each input of
      the model
    * `Modelfeed.Tokenizer` turns text into a `Modelfeed.Encoding`, and ids into text
    * `Modelfeed.PostProcessor` adds the special tokens around a text or a pair
    * `Modelfeed.Error` says why a call was refused

  The package's README is its manual.
  """
end
