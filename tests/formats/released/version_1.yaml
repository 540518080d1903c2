tensorgraph: 1  # complete down to "# end of graph"
exact: true
library:
  gradient: [{function_name: f, gradient_func: g}]
  registered_gradients: [{gradient_func: g, registered_op_type: Custom}]
  raw: wj4DbmV3
version: 5
versions: {producer: 27, min_consumer: 12, bad_consumers: [3, 4], raw: wj4DbmV3}
raw: wj4DbmV3
nodes:
- name: in/x
  op: Placeholder
  device: /job:a/device:CPU:0
  attrs:
    dtype: float32
    shape: [batch, -1, {name: rgb, size: 3}, {name: None, size: -1}, "no", -2]
- name: " é  漢<&\"\\ \t\n\u001b\u007f\u0085\u2028\u202e\u2066\ufffe\u200b😀"
  op: "Odd\u001b"
  device: " \r"
- name: in/deep/y
  op: f
  inputs: [^in/x, in/x:0, in/x, gone:1, ^gone, in/deep/y:2, "", twin]
  attrs: {}
- name: twin
  op: Neg
  inputs: [in/x]
  attrs: {}
- name: twin
  op: NoOp
  inputs: [^in/x, ^in/x]
  attrs: {_class: [loc:@in/x]}
- name: ""
  op: ""
- name: kinds
  op: Custom
  attrs:
    "": -9223372036854775808
    bools: [true, false]
    bytes: {bytes: /wA=}
    call: {func: f, attrs: {T: {placeholder: T}, body: {func: f, attrs: {N: 2}}}}
    calls: [{func: f, attrs: {T: bool}}]
    contradiction: {raw: OgYSAggBGAE=}
    empty: []
    float: 1.0e-05
    floats: [1.0, 0.5]
    inf: {float: "-inf"}
    ints: [1, -2]
    later: {type: 99}
    layouts: {shapes: [[2], []]}
    mixed: {raw: CgYSAWEaAQE=}
    name: {func: f}
    names: {funcs: [f, g]}
    nan: {float: nan}
    "no": false
    not_finite: {floats: [1.0, inf, nan]}
    number: "007"
    numbered: {types: [float32, 0, 99]}
    rankless: {shape: unknown}
    sizes: {shape: [2]}
    strings: [a, {bytes: /w==}, ""]
    tensor: {dtype: int32, values: 1}
    tensors: [{dtype: bool, values: true}, {dtype: uint64, shape: [0, 2], values: []}]
    text: "a: é  \"b\"\n"
    type: int32
    unset: {}
    word: {string: float32}
    words: {strings: [a, int32]}
    zero: -0.0
  experimental_debug_info: {original_node_names: [old], original_func_names: [older]}
- name: against_hints
  op: Custom
  attrs:
    T: {int: 1}
    Ta: {float: 1.0}
    Tb: {bools: [true]}
    Truncate: true
    a_shape: {ints: []}
    f: {string: f}
    shape: {ints: [1, 2]}
- name: const/bool
  op: Const
  attrs: {value: {bool: true}}
- name: const/tensors
  op: Const
  attrs: {value: {tensors: [{dtype: int32, values: 1}]}}
- name: const/scalar
  op: Const
  attrs: {dtype: string, value: "no"}
- name: const/other_dtype
  op: Const
  attrs: {dtype: float32, value: {dtype: int32, values: 1}}
- name: encodings
  op: Custom
  attrs:
    absent: {dtype: complex64, shape: absent, values: "1-2j"}
    content: {dtype: int32, encoding: content, values: 1}
    fill_few: {dtype: float16, shape: [9], fill: [1.0, 2.0]}
    fill_none: {dtype: int8, shape: [2], fill: []}
    fill_one: {dtype: float32, shape: [1000000], fill: 0.1}
    flat: {dtype: uint8, shape: [1, 1, 1, 1, 1, 1, 2], values: [1, 2]}
    float8: {dtype: float8_e5m2, shape: [], encoding: list, data: kgEBAQ==}
    named: {dtype: uint8, shape: [{name: n, size: 2}], values: [1, 2]}
    not_finite: {dtype: float64, encoding: list, values: [inf, "-inf", nan, -0.0]}
    packed_strings: {dtype: string, shape: [], data: AWE=}
    payload: {dtype: float32, shape: [], data: AQDAfw==}
    rankless: {dtype: int32, shape: unknown, encoding: list, data: OgEB}
    resource: {dtype: resource, shape: [], encoding: list, data: chQKAWQSAWMaAW4gASoBdDIECAESAA==}
    strings: {dtype: string, values: ["a: é\n", {bytes: /w==}]}
    too_many: {dtype: int32, shape: [], encoding: list, data: OgIBAg==}
    too_short: {dtype: int32, shape: [2], encoding: list, data: IgEB}
    variant: {dtype: variant, shape: [], encoding: list, data: egoKAXQSAW0aAggK}
    versioned: {dtype: int32, shape: [], encoding: list, data: GAE6AQE=}
- name: hints
  op: Custom
  attrs:
    DstT: 99
    SrcT: 99
    T: 99
    Tin: 99
    body: f
    branch: [1]
    branches: [f]
    cond: f
    dtype: 99
    dtypes: 99
    element_shape: [2]
    f: f
    func: [1]
    g: [1]
    in_type: [1]
    init_func: f
    key_dtype: 99
    key_dtypes: 99
    mydtype: [1]
    out_type: 99
    out_types: 99
    output_type: 99
    output_types: 99
    reshape: [1]
    reshapes: [1]
    shape: [2]
    shapes: [unknown, [2]]
    t: [1]
    then_branch: f
    type: [1]
    types: [1]
    value: [1]
    _output_shapes: [unknown, [2]]
- name: names
  op: Custom
  attrs:
    dtypes:
      - float32
      - float64
      - int32
      - uint8
      - int16
      - int8
      - string
      - complex64
      - int64
      - bool
      - qint8
      - quint8
      - qint32
      - bfloat16
      - qint16
      - quint16
      - uint16
      - complex128
      - float16
      - resource
      - variant
      - uint32
      - uint64
      - float8_e5m2
      - float8_e4m3fn
      - float8_e4m3fnuz
      - float8_e4m3b11fnuz
      - float8_e5m2fnuz
      - int4
      - uint4
      - int2
      - uint2
      - float4_e2m1fn
      - float32_ref
      - float64_ref
      - int32_ref
      - uint8_ref
      - int16_ref
      - int8_ref
      - string_ref
      - complex64_ref
      - int64_ref
      - bool_ref
      - qint8_ref
      - quint8_ref
      - qint32_ref
      - bfloat16_ref
      - qint16_ref
      - quint16_ref
      - uint16_ref
      - complex128_ref
      - float16_ref
      - resource_ref
      - variant_ref
      - uint32_ref
      - uint64_ref
      - float8_e5m2_ref
      - float8_e4m3fn_ref
      - float8_e4m3fnuz_ref
      - float8_e4m3b11fnuz_ref
      - float8_e5m2fnuz_ref
      - int4_ref
      - uint4_ref
      - int2_ref
      - uint2_ref
      - float4_e2m1fn_ref
    not: [float, double, half, DT_FLOAT, unknown]
  experimental_type:
    type_id: TFT_PRODUCT
    args:
      - {}
      - {type_id: TFT_VAR}
      - {type_id: TFT_ANY}
      - {type_id: TFT_PRODUCT}
      - {type_id: TFT_NAMED}
      - {type_id: TFT_FOR_EACH}
      - {type_id: TFT_CALLABLE}
      - {type_id: TFT_BOOL}
      - {type_id: TFT_UINT8}
      - {type_id: TFT_UINT16}
      - {type_id: TFT_UINT32}
      - {type_id: TFT_UINT64}
      - {type_id: TFT_INT8}
      - {type_id: TFT_INT16}
      - {type_id: TFT_INT32}
      - {type_id: TFT_INT64}
      - {type_id: TFT_HALF}
      - {type_id: TFT_FLOAT}
      - {type_id: TFT_DOUBLE}
      - {type_id: TFT_COMPLEX64}
      - {type_id: TFT_COMPLEX128}
      - {type_id: TFT_STRING}
      - {type_id: TFT_BFLOAT16}
      - {type_id: TFT_TENSOR}
      - {type_id: TFT_ARRAY}
      - {type_id: TFT_OPTIONAL}
      - {type_id: TFT_LITERAL}
      - {type_id: TFT_ENCODED}
      - {type_id: TFT_SHAPE_TENSOR}
      - {type_id: TFT_DATASET}
      - {type_id: TFT_RAGGED}
      - {type_id: TFT_ITERATOR}
      - {type_id: TFT_MUTEX_LOCK}
      - {type_id: TFT_LEGACY_VARIANT}
      - {type_id: 31999, s: ""}
      - {i: -1}
- name: as_content
  op: Custom
  attrs:
    _bfloat16: {dtype: bfloat16, values: [0.100097656, -300.0]}
    _bool: {dtype: bool, encoding: content, values: [true, false]}
    _complex128: {dtype: complex128, encoding: content, values: ["0.1+2j", "-0-3e+20j"]}
    _complex64: {dtype: complex64, encoding: content, values: ["0.1+2j", "-0-3e+20j"]}
    _float16: {dtype: float16, values: [0.1, -300.0]}
    _float32: {dtype: float32, values: [0.1, -300.0]}
    _float4_e2m1fn: {dtype: float4_e2m1fn, shape: [2], data: AQA=}
    _float64: {dtype: float64, values: [0.1, -300.0]}
    _float8_e4m3b11fnuz: {dtype: float8_e4m3b11fnuz, shape: [2], data: AQA=}
    _float8_e4m3fn: {dtype: float8_e4m3fn, shape: [2], data: AQA=}
    _float8_e4m3fnuz: {dtype: float8_e4m3fnuz, shape: [2], data: AQA=}
    _float8_e5m2: {dtype: float8_e5m2, shape: [2], data: AQA=}
    _float8_e5m2fnuz: {dtype: float8_e5m2fnuz, shape: [2], data: AQA=}
    _int16: {dtype: int16, values: [-32768, 32767]}
    _int2: {dtype: int2, shape: [2], data: AQA=}
    _int32: {dtype: int32, values: [-2147483648, 2147483647]}
    _int4: {dtype: int4, shape: [2], data: AQA=}
    _int64: {dtype: int64, values: [-9223372036854775808, 9223372036854775807]}
    _int8: {dtype: int8, values: [-128, 127]}
    _qint16: {dtype: qint16, values: [-32768, 32767]}
    _qint32: {dtype: qint32, values: [-2147483648, 2147483647]}
    _qint8: {dtype: qint8, values: [-128, 127]}
    _quint16: {dtype: quint16, values: [0, 65535]}
    _quint8: {dtype: quint8, values: [0, 255]}
    _uint16: {dtype: uint16, values: [0, 65535]}
    _uint2: {dtype: uint2, shape: [2], data: AQA=}
    _uint32: {dtype: uint32, values: [0, 4294967295]}
    _uint4: {dtype: uint4, shape: [2], data: AQA=}
    _uint64: {dtype: uint64, values: [0, 18446744073709551615]}
    _uint8: {dtype: uint8, values: [0, 255]}
- name: as_list
  op: Custom
  attrs:
    _bfloat16: {dtype: bfloat16, encoding: list, values: [0.100097656, -300.0]}
    _bool: {dtype: bool, values: [true, false]}
    _complex128: {dtype: complex128, values: ["0.1+2j", "-0-3e+20j"]}
    _complex64: {dtype: complex64, values: ["0.1+2j", "-0-3e+20j"]}
    _float16: {dtype: float16, encoding: list, values: [0.1, -300.0]}
    _float32: {dtype: float32, encoding: list, values: [0.1, -300.0]}
    _float64: {dtype: float64, encoding: list, values: [0.1, -300.0]}
    _int16: {dtype: int16, encoding: list, values: [-32768, 32767]}
    _int32: {dtype: int32, encoding: list, values: [-2147483648, 2147483647]}
    _int64: {dtype: int64, encoding: list, values: [-9223372036854775808, 9223372036854775807]}
    _int8: {dtype: int8, encoding: list, values: [-128, 127]}
    _qint16: {dtype: qint16, encoding: list, values: [-32768, 32767]}
    _qint32: {dtype: qint32, encoding: list, values: [-2147483648, 2147483647]}
    _qint8: {dtype: qint8, encoding: list, values: [-128, 127]}
    _quint16: {dtype: quint16, encoding: list, values: [0, 65535]}
    _quint8: {dtype: quint8, encoding: list, values: [0, 255]}
    _uint16: {dtype: uint16, encoding: list, values: [0, 65535]}
    _uint32: {dtype: uint32, encoding: list, values: [0, 4294967295]}
    _uint64: {dtype: uint64, encoding: list, values: [0, 18446744073709551615]}
    _uint8: {dtype: uint8, encoding: list, values: [0, 255]}
- name: const/rows
  op: Const
  attrs:
    dtype: float32
    value:
      -
        - [0.0, 0.14285715, 0.2857143, 0.42857143, 0.5714286, 0.71428573, 0.85714287, 1.0,
           1.1428572, 1.2857143, 1.4285715, 1.5714285, 1.7142857, 1.8571428, 2.0, 2.142857,
           2.2857144, 2.4285715, 2.5714285, 2.7142856, 2.857143, 3.0, 3.142857, 3.2857144]
      -
        - [3.4285715, 3.5714285, 3.7142856, 3.857143, 4.0, 4.142857, 4.285714, 4.428571, 4.571429,
           4.714286, 4.857143, 5.0, 5.142857, 5.285714, 5.428571, 5.571429, 5.714286, 5.857143, 6.0,
           6.142857, 6.285714, 6.428571, 6.571429, 6.714286]
- name: const/inline
  op: Const
  attrs:
    dtype: uint8
    value:
      shape: [101]
      data: AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8gISIjJCUmJygpKissLS4vMDEyMzQ1Njc4OTo7PD0+P0BBQkNERUZHSElKS0xNTk9QUVJTVFVWV1hZWltcXV5fYGFiY2Q=
- name: const/large
  op: Const
  attrs:
    dtype: int32
    value: {shape: [260], data: version_1.yaml.weights#4aa12d80326bb426a7f529df}
- name: const/large_again
  op: Const
  attrs:
    dtype: int32
    value: {shape: [2, 130], data: version_1.yaml.weights#4aa12d80326bb426a7f529df}
- name: large
  op: Custom
  attrs:
    bytes: {bytes: version_1.yaml.weights#b3981d93eeb64aa900f3e48c}
    ? kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk
    : 1
    listed:
      dtype: float32
      shape: [260]
      encoding: list
      data: version_1.yaml.weights#6de96a1dad1c9ec26d50201f
    raw: {raw: version_1.yaml.weights#84fae7e426d80db002f1718e}
- name: unknown_fields
  op: Custom
  attrs:
    attr: {raw: GAHCPgNuZXc=}
    call: {raw: UgkKAWbCPgNuZXc=}
    payload: {raw: JQEAwH8=}
    rounds_twice: 7.038530691851209e-26
    shape: {raw: OgoSAggBwj4DbmV3}
    tensor: {dtype: int32, shape: [], encoding: list, data: OgEBwj4DbmV3}
  experimental_type:
    args:
      - args:
          - args:
              - args:
                  - args:
                      - args:
                          - args:
                              - {args: [{args: [{args: [{args: [{args: [{raw: EgISAA==}]}]}]}]}]}
  raw: wj4DbmV3
functions:
- name: f
  inputs:
    - name: a
      description: "The first."
      type: resource
      handle_data:
        - {dtype: float32, shape: [2]}
        - {shape: {dim: [{size: 1, name: n}], unknown_rank: true}}
      is_ref: true
      experimental_full_type: {type_id: TFT_TENSOR}
      raw: wj4DbmV3
    - {name: b, type_attr: T, number_attr: N}
  outputs: [{name: y, type: float32}, {name: unset, type_list_attr: Tout}]
  signature:
    attrs:
      - name: T
        type: type
        default_value: float32
        description: "A dtype."
        allowed_values: [float32, float16]
      - {name: N, type: int, has_minimum: true, minimum: 1}
    summary: Short.
    description: "Long.\nVery."
    deprecation: {version: 9, explanation: Old.}
    is_aggregate: true
    is_stateful: true
    is_commutative: true
    allows_uninitialized_input: true
    control_outputs: [effect]
    is_distributed_communication: true
    raw: wj4DbmV3
  returns: {stray: a, y: s/sum:sum:0}
  attrs: {_noinline: true}
  control_returns: {effect: u}
  input_attrs: {"0": {attrs: {_output_shapes: [[]]}}}
  resource_arg_unique_id: {"0": 4294967295}
  raw: wj4DbmV3
  nodes:
  - name: u
    op: Unpack
    inputs: [a]
    attrs: {T: {placeholder: T}, num: 3}
    raw: wj4DbmV3
  - name: s/sum
    op: AddN
    inputs: [^u, u:output, u:output:2, b, gone:z:0]
    attrs: {}
- name: f
  nodes:
  - name: shadowed
    op: NoOp
-
  nodes: []
debug_info:
  files: [model.py]
  traces: {in/x@: {file_line_cols: [{line: 1}]}}
  frames_by_id:
    "18446744073709551615": {file_index: 0, line: 7, col: 2, func: main, code: "y = f(x)"}
  name_to_trace_id: {in/x: 1}
  traces_by_id: {"1": {frame_id: [18446744073709551615]}}
  raw: wj4DbmV3
# end of graph
