defmodule Modelfeed.Native do
  @moduledoc false
  # The functions of `src`, which replace these when the library is loaded.

  @on_load :load

  functions = [
    encoding_get: 4,
    encoding_get_short: 4,
    encoding_new: 1,
    encoding_pad: 3,
    encoding_truncate: 3,
    now: 0,
    plan_encode: 1,
    post_processor_added_tokens: 2,
    post_processor_bert: 2,
    post_processor_byte_level: 1,
    post_processor_from_json: 1,
    post_processor_process: 3,
    post_processor_roberta: 3,
    post_processor_sequence: 1,
    post_processor_template: 1,
    post_processor_to_json: 1,
    post_processor_type: 1,
    processor_encode: 4,
    processor_family: 1,
    processor_from_folder: 2,
    processor_plan: 4,
    processor_render: 4,
    processor_tokenizer: 1,
    processor_urls: 1,
    tokenizer_decode: 3,
    tokenizer_encode: 3,
    tokenizer_from_folder: 1,
    tokenizer_id_to_token: 2,
    tokenizer_post_processor: 1,
    tokenizer_token_to_id: 2,
    tokenizer_vocab_size: 1,
    tokenizer_with_post_processor: 2
  ]

  for {name, arity} <- functions do
    arguments = List.duplicate(quote(do: _), arity)
    def unquote(name)(unquote_splicing(arguments)), do: :erlang.nif_error(:not_loaded)
  end

  defp load do
    # The VM ignores SIGCHLD, and the system then discards the exit status of FFmpeg's programs.
    if match?({:unix, _}, :os.type()), do: :os.set_signal(:sigchld, :default)
    :modelfeed |> :code.priv_dir() |> :filename.join(~c"modelfeed_nif") |> :erlang.load_nif(0)
  end
end
