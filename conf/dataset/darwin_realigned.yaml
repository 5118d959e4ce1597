defaults:
  - darwin
  - _self_

_target_: hwad.data.darwin.load_darwin_realigned
