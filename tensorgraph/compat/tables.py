"""All that `compat.v1` adds to `tensorgraph`, as data."""

from __future__ import annotations

# The old name, its target, and the words that `{}` stands for in both. A target is a dotted name in
# `tensorgraph`, or `module:name` for one that is not public there. A namespace brings its names.
_ALIASES = [
    ("{}", "compat.behavior:{}", "Dimension dimension_at_index dimension_value"),
    ("{}_v2_behavior", "compat.behavior:{}_v2_behavior", "disable enable"),
    ("{}_resource_variables", "compat.behavior:{}_resource_variables", "disable enable"),
    ("{}_v2_tensorshape", "compat.behavior:{}_v2_behavior", "disable enable"),
    ("compat.{}", "compat.behavior:{}", "dimension_at_index dimension_value"),
    (
        "{}",
        "compat.deprecated:{}",
        """AggregationMethod InteractiveSession Print UnconnectedGradients VariableAggregation
        VariableSynchronization batch_gather div executing_eagerly to_bfloat16 to_complex128
        to_complex64 to_double to_float to_int32 to_int64""",
    ),
    (
        "{}",
        "compat.deprecated:no_effect",
        "disable_control_flow_v2 disable_tensor_equality enable_control_flow_v2",
    ),
    ("compat.{}", "compat.deprecated:{}", "as_bytes as_str_any as_text"),
    ("test.{}", "compat.deprecated:{}", "gpu_device_name is_gpu_available"),
    ("{}", "proto.config_pb2:{}", "GPUOptions GraphOptions OptimizerOptions"),
    ("{}", "proto.graph_pb2:{}", "AttrValue NameAttrList"),
    ("{}", "proto.model_pb2:{}", "MetaGraphDef TensorInfo"),
    ("train.{}", "proto.model_pb2:{}", "SaverDef"),
    (
        "dtypes.{}",
        "{}",
        """DType as_dtype bfloat16 bool cast complex complex128 complex64 double float16 float32
        float64 half int16 int32 int64 int8 qint16 qint32 qint8 quint16 quint8 resource string
        uint16 uint32 uint64 uint8 variant""",
    ),
    ("manip.{}", "{}", "batch_to_space_nd gather_nd reshape reverse roll scatter_nd tile"),
    ("tensor_scatter_{}", "tensor_scatter_nd_{}", "add sub update"),
    (
        "{}",
        "compat.deprecated:{}",
        """batch_to_space broadcast_static_shape clip_by_average_norm edit_distance
        histogram_fixed_width space_to_batch sparse_to_dense""",
    ),
    (
        "saved_model.{}",
        "compat.saved_model:{}",
        """build_signature_def build_tensor_info classification_signature_def contains_saved_model
        get_tensor_from_tensor_info load predict_signature_def regression_signature_def
        simple_save""",
    ),
    (
        "saved_model.signature_def_utils.{}",
        "compat.saved_model:{}",
        """build_signature_def classification_signature_def predict_signature_def
        regression_signature_def""",
    ),
    (
        "saved_model.utils.{}",
        "compat.saved_model:{}",
        "build_tensor_info get_tensor_from_tensor_info",
    ),
    (
        "saved_model.{}",
        "compat.saved_model:contains_saved_model",
        "maybe_saved_model_directory loader.maybe_saved_model_directory",
    ),
    ("saved_model.{}", "compat.saved_model:SavedModelBuilder", "Builder builder.SavedModelBuilder"),
    (
        "{}",
        "math.{}",
        """accumulate_n angle betainc bincount confusion_matrix count_nonzero igamma igammac
        is_non_decreasing is_strictly_increasing lbeta log_sigmoid polygamma rint scalar_mul
        unsorted_segment_sqrt_n zeta""",
    ),
    ("debugging.{}", "{}", "is_finite is_inf is_nan"),
    ("{}", "linalg.{}", "cholesky_solve cross qr svd trace"),
    ("random_{}", "random.{}", "gamma poisson"),
    ("random.{}", "{}", "multinomial set_random_seed"),
    (
        "{}_initializer",
        "initializers.{}",
        "glorot_normal orthogonal uniform_unit_scaling variance_scaling",
    ),
    (
        "assert_{}",
        "debugging.assert_{}",
        """greater greater_equal integer less less_equal near negative non_negative non_positive
        none_equal positive rank rank_at_least rank_in scalar type""",
    ),
    (
        "{}",
        "io.{}",
        """FixedLenFeature FixedLenSequenceFeature VarLenFeature decode_base64 decode_compressed
        decode_csv decode_json_example decode_raw encode_base64 matching_files parse_example
        parse_single_example parse_single_sequence_example parse_tensor read_file serialize_tensor
        write_file""",
    ),
    (
        "python_io.{}",
        "io.{}",
        "TFRecordCompressionType TFRecordOptions TFRecordWriter tf_record_iterator",
    ),
    (
        "sparse_{}",
        "sparse.{}",
        """add concat fill_empty_rows maximum minimum placeholder reduce_max reduce_sum reorder
        reset_shape reshape retain segment_mean segment_sqrt_n segment_sum slice softmax split
        to_indicator transpose""",
    ),
    ("{}", "strings.{}", "as_string reduce_join regex_replace substr"),
    (
        "string_{}",
        "strings.{}",
        "join strip to_hash_bucket to_hash_bucket_fast to_hash_bucket_strong to_number",
    ),
    ("{}", "signal.{}", "fft fft2d fft3d ifft ifft2d ifft3d"),
    (
        "spectral.{}",
        "signal.{}",
        "dct fft fft2d fft3d idct ifft ifft2d ifft3d irfft irfft2d irfft3d rfft rfft2d rfft3d",
    ),
    (
        "io.{}",
        "image.{}",
        """decode_and_crop_jpeg decode_bmp decode_gif decode_image decode_jpeg decode_png
        encode_jpeg encode_png extract_jpeg_shape is_jpeg""",
    ),
    ("{}", "compat.deprecated:{}", "extract_image_patches string_split"),
    ("arg_{}", "arg{}", "max min"),
]
_RENAMED = {
    "NoGradient": "no_gradient",
    "NotDifferentiable": "no_gradient",
    "OpError": "errors.OpError",
    "VariableScope": "variables.variable_scope:VariableScope",
    "all_variables": "global_variables",
    "compat.as_str": "compat.deprecated:as_text",
    "floor_div": "floordiv",
    "get_logger": "compat.logging:get_logger",
    "initialize_all_variables": "global_variables_initializer",
    "initialize_local_variables": "local_variables_initializer",
    "initialize_variables": "variables_initializer",
    "logging": "compat.logging:",
    "Assert": "debugging.Assert",
    "graph_util.import_graph_def": "import_graph_def",
    "initialize_all_tables": "tables_initializer",
    "initializers.tables_initializer": "tables_initializer",
    "io.write_graph": "train.write_graph",
    "linalg.LinearOperatorLowerTriangular": "compat.linear_operators:LinearOperatorLowerTriangular",
    "linalg.transpose": "matrix_transpose",
    "matrix_solve_ls": "linalg.lstsq",
    "matrix_square_root": "linalg.sqrtm",
    "self_adjoint_eig": "linalg.eigh",
    "self_adjoint_eigvals": "linalg.eigvalsh",
    "sparse_tensor_dense_matmul": "sparse.sparse_dense_matmul",
    "sparse_tensor_to_dense": "sparse.to_dense",
    "verify_tensor_all_finite": "debugging.assert_all_finite",
    "image.extract_image_patches": "compat.deprecated:extract_image_patches",
    "image.resize_image_with_crop_or_pad": "image.resize_with_crop_or_pad",
    "image.resize_images": "image.resize",
    "image.transpose_image": "image.transpose",
    "nn.space_to_batch": "compat.deprecated:space_to_batch",
    "random_crop": "image.random_crop",
    "lin_space": "linspace",
    "reverse_v2": "reverse",
    "saved_model.loader.load": "compat.saved_model:load",
    "parallel_stack": "stack",
    "op_scope": "name_scope",
    "RegisterGradient": "autodiff.overrides:register_gradient",
    "dtypes.saturate_cast": "saturate_cast",
    "train.NewCheckpointReader": "train.load_checkpoint",
    "train.remove_checkpoint": "saved_model.checkpoint.state_file:remove_checkpoint",
    "tuple": "compat.deprecated:gated_tuple",
}
# Functions that are one op, whose name is theirs in camel case, and that take its arguments.
_OPS = """bitwise.bitwise_and bitwise.bitwise_or bitwise.bitwise_xor bitwise.invert
    bitwise.left_shift bitwise.right_shift fake_quant_with_min_max_args fake_quant_with_min_max_vars
    fake_quant_with_min_max_vars_per_channel guarantee_const identity_n timestamp unravel_index"""
_RENAMED |= {
    name: f"raw_ops.{name.rpartition('.')[2].title().replace('_', '')}" for name in _OPS.split()
}
_RENAMED |= {
    "realdiv": "raw_ops.RealDiv",
    "tensor_scatter_nd_max": "raw_ops.TensorScatterMax",
    "tensor_scatter_nd_min": "raw_ops.TensorScatterMin",
    "truncatediv": "raw_ops.TruncateDiv",
    "truncatemod": "raw_ops.TruncateMod",
}
ALIASES = _RENAMED | {
    old.format(word): new.format(word) for old, new, words in _ALIASES for word in words.split()
}

_VERSION = "1.15.5"  # The last release of TF1, which is what a program's checks should see.
CONSTANTS: dict[str, object] = {
    "__version__": _VERSION,
    "VERSION": _VERSION,
    "version.VERSION": _VERSION,
}
_TAGS = {"GPU": "gpu", "SERVING": "serve", "TPU": "tpu", "TRAINING": "train"}
_SIGNATURE_KEYS = {
    "CLASSIFY_INPUTS": "inputs",
    "CLASSIFY_METHOD_NAME": "tensorflow/serving/classify",
    "CLASSIFY_OUTPUT_CLASSES": "classes",
    "CLASSIFY_OUTPUT_SCORES": "scores",
    "DEFAULT_SERVING_SIGNATURE_DEF_KEY": "serving_default",
    "PREDICT_INPUTS": "inputs",
    "PREDICT_METHOD_NAME": "tensorflow/serving/predict",
    "PREDICT_OUTPUTS": "outputs",
    "REGRESS_INPUTS": "inputs",
    "REGRESS_METHOD_NAME": "tensorflow/serving/regress",
    "REGRESS_OUTPUTS": "outputs",
}
CONSTANTS |= {
    f"saved_model.{prefix}{name}": value
    for module, values in (("tag_constants.", _TAGS), ("signature_constants.", _SIGNATURE_KEYS))
    for prefix in ("", module)
    for name, value in values.items()
}

CONSTANTS |= {
    f"saved_model.{prefix}{name}": value
    for prefix in ("", "constants.")
    for name, value in {
        "ASSETS_DIRECTORY": "assets",
        "ASSETS_KEY": "saved_model_assets",
        "LEGACY_INIT_OP_KEY": "legacy_init_op",
        "MAIN_OP_KEY": "saved_model_main_op",
        "SAVED_MODEL_FILENAME_PB": "saved_model.pb",
        "SAVED_MODEL_FILENAME_PBTXT": "saved_model.pbtxt",
        "VARIABLES_DIRECTORY": "variables",
        "VARIABLES_FILENAME": "variables",
    }.items()
}
_STATUSES = """OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS
    PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED
    INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED"""
CONSTANTS |= {f"errors.{name}": code for code, name in enumerate(_STATUSES.split())}

# TF1's parameters, in its order. `old>new` is renamed, and `-name` has no effect. A row for `*name`
# holds in every namespace.
_SIGNATURES = {
    "Session": "target graph config",
    "TensorArray": """dtype size dynamic_size clear_after_read -tensor_array_name -handle flow
        infer_shape element_shape -colocate_with_first_write_call name""",
    "Variable": """initial_value trainable collections validate_shape -caching_device name
        -variable_def dtype -expected_shape -import_scope constraint use_resource -synchronization
        -aggregation shape""",
    "get_variable": """name shape dtype initializer regularizer trainable collections
        -caching_device -partitioner validate_shape use_resource custom_getter constraint
        -synchronization -aggregation""",
    "variable_scope": """name_or_scope default_name values initializer regularizer -caching_device
        -partitioner custom_getter reuse dtype use_resource constraint auxiliary_name_scope""",
    "train.Saver": """var_list reshape sharded max_to_keep keep_checkpoint_every_n_hours name
        restore_sequentially saver_def builder defer_build allow_empty write_version
        pad_step_number save_relative_paths filename""",
    "*argmax *argmin": "input axis name dimension>axis output_type",
    "arg_max arg_min": "input dimension>axis output_type name",
    """*reduce_all *reduce_any *reduce_logsumexp *reduce_max *reduce_mean *reduce_min *reduce_prod
    *reduce_sum""": "input_tensor axis keepdims name reduction_indices>axis keep_dims>keepdims",
    "*count_nonzero": """input_tensor>input axis keepdims dtype name reduction_indices>axis
        keep_dims>keepdims input""",
    "debugging.assert_all_finite": "t>x msg>message name x message",
    "io.decode_raw": "input_bytes out_type little_endian name bytes>input_bytes",
    "losses.cosine_distance": """labels predictions axis weights scope loss_collection reduction
        dim>axis""",
    "nn.avg_pool2d": "value>input ksize strides padding data_format name input",
    "strings.reduce_join": """inputs axis keep_dims>keepdims separator name reduction_indices>axis
        keepdims""",
    "strings.to_hash_bucket": "string_tensor>input num_buckets name input",
    "strings.to_number": "string_tensor>input out_type name input",
    "sparse.add": "a b threshold thresh>threshold",
    "sparse.concat": """axis sp_inputs name expand_nonconcat_dim>expand_nonconcat_dims
        concat_dim>axis expand_nonconcat_dims""",
    "sparse.reduce_max sparse.reduce_sum": """sp_input axis keepdims reduction_axes>axis
        keep_dims>keepdims""",
    "sparse.split": "-keyword_required sp_input num_split axis name split_dim>axis",
    "summary.FileWriter": "logdir graph max_queue flush_secs graph_def filename_suffix -session",
    "*norm": "tensor ord axis keepdims name keep_dims>keepdims",
    "*l2_normalize": "x axis epsilon name dim>axis",
    "nn.softmax nn.log_softmax math.softmax math.log_softmax": "logits axis name dim>axis",
    "nn.softmax_cross_entropy_with_logits_v2": "labels logits axis name dim>axis",
    "nn.weighted_cross_entropy_with_logits": "labels logits pos_weight name targets>labels",
    "image.crop_and_resize": """image boxes box_ind crop_size method extrapolation_value name
        box_indices>box_ind""",
    "op_scope": "values name default_name",
    "device": "device_name_or_function>device_name",
    "cond": "pred true_fn false_fn strict name fn1>true_fn fn2>false_fn",
    "expand_dims": "input axis name dim>axis",
    "import_graph_def": "graph_def input_map return_elements name -op_dict -producer_op_list",
    "reverse_sequence": """input seq_lengths seq_axis batch_axis name seq_dim>seq_axis
        batch_dim>batch_axis""",
    "squeeze": "input axis name squeeze_dims>axis",
}
SIGNATURES = {name: row for names, row in _SIGNATURES.items() for name in names.split()}

_REFUSALS = {
    "estimator tpu": "Call the model's function yourself, and run its train op in a `Session`.",
    "contrib": "Most of what programs took from it is in `tf.layers`, `tf.nn`, `tf.nn.rnn_cell` "
    "and `tf.initializers`.",
    "keras Module": "Build the model with `tf.layers`, or export it from Keras and read it with "
    "`tensorgraph.load_model`.",
    "feature_column": "Build the features with `tf.lookup`, `tf.one_hot` and "
    "`tf.nn.embedding_lookup`.",
    """FIFOQueue FixedLengthRecordReader PaddingFIFOQueue RandomShuffleQueue TFRecordReader
    TextLineReader WholeFileReader queue train.QueueRunner train.add_queue_runner
    IdentityReader PriorityQueue train.limit_epochs
    train.batch train.batch_join train.input_producer train.queue_runner train.range_input_producer
    train.shuffle_batch train.shuffle_batch_join train.slice_input_producer
    train.start_queue_runners train.string_input_producer""": "Read the input with `tf.data`.",
    """train.MonitoredSession train.MonitoredTrainingSession train.Scaffold train.SessionRunHook
    train.SingularMonitoredSession train.Supervisor train.Checkpoint
    train.CheckpointManager""": "Use a `Session` and a `tf.train.Saver`.",
    """train.ClusterSpec train.Server train.SyncReplicasOptimizer
    train.replica_device_setter distribute""": "Start the servers "
    "with TensorFlow, give one as a session's `target`, and place ops with `tf.device`.",
    "numpy_function py_func py_function": "A graph cannot call Python. Compute the value outside "
    "and feed it, or write it with ops.",
    "app flags": "Use `argparse`, or `absl.app` and `absl.flags`, which these were.",
    "gfile io.gfile": "Use `open`, `os`, `glob` and `shutil`.",
    "GradientTape enable_eager_execution": "Ops always go to a graph. Use `tf.gradients` and a "
    "`Session`.",
    """train.CheckpointSaverHook train.FeedFnHook train.FinalOpsHook train.LoggingTensorHook
    train.NanTensorHook train.ProfilerHook train.SessionManager train.SessionRunArgs
    train.StepCounterHook train.StopAtStepHook train.SummarySaverHook""": "Do a hook's work in the "
    "loop around `Session.run`.",
    "train.match_filenames_once io.match_filenames_once": "Use `tf.data.Dataset.list_files`.",
    "train.Coordinator": "Read the input with `tf.data`. For threads of your own, use a "
    "`threading.Event` and `Thread.join`.",
    "train.warm_start": "Use `tf.train.init_from_checkpoint`.",
    "data.Options": "Leave `with_options` out, or give `deterministic=` to `map` and `interleave`.",
    "add_check_numerics_ops debugging.enable_check_numerics": "Use `Session.find_nonfinite`.",
    "assert_variables_initialized": "Run `tf.report_uninitialized_variables()`.",
    """metrics.precision_at_k metrics.recall_at_k metrics.sparse_precision_at_k
    metrics.recall_at_top_k""": "For single labels, take `tf.metrics.mean` of `tf.nn.in_top_k`.",
    "nn.raw_rnn": "Call the cell in a `tf.while_loop`.",
    "vectorized_map": "Use `tf.map_fn`.",
    "config": "Give a `tf.ConfigProto` to the `Session`, whose `list_devices` lists the devices.",
    "lite": "Export a model, and run `tensorgraph optimize --for tflite` before the converter.",
    "profiler": "Use `Session.profile` for times, and `tensorgraph inspect` for sizes and FLOPs.",
    "autograph TensorSpec compat.v2 wrap_function": "Give `tf.placeholder`s to a `tf.function`, "
    "and write its control flow with `tf.cond` and `tf.while_loop`.",
    "audio quantization quantize dequantize sets xla": "The ops behind it are in `tf.raw_ops`.",
    """create_partitioned_variables fixed_size_partitioner min_max_variable_partitioner
    variable_axis_size_partitioner""": "Use whole variables. They restore from partitioned ones.",
    "distributions": "Draw with `tf.random`, and write the density with `tf.math`.",
    "RaggedTensor ragged": "Use a `tf.SparseTensor`, or pad and keep the lengths.",
    "test.TestCase test.main": "Use `unittest` or `pytest`, with `numpy.testing`.",
}
REFUSALS = {name: advice for names, advice in _REFUSALS.items() for name in names.split()}
