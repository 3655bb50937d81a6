# Files are matched by name, because pre-commit's file types miss .hip and .inc.
- id: cudacheck
  name: cudacheck
  description: Report unchecked and uncleared CUDA errors
  entry: cudacheck lint --force-exclude
  language: rust
  language_version: 1.95.0
  files: (?i)\.(cu|cuh|c|cc|cpp|cxx|h|hh|hpp|hxx|inl|inc|ipp|tpp|hip|hu|tcc|txx|icc|c\+\+|h\+\+|cuda|cuinl|mm|ixx|cppm)(\.(in|erb|j2|jinja|jinja2))?$|(^|/)[^/.]+\.jinja2?$|(?-i:\.py)$
  require_serial: true

- id: cudacheck-fix
  name: cudacheck --fix
  description: Fix unchecked and uncleared CUDA errors, and report those that remain
  entry: cudacheck lint --fix --force-exclude
  language: rust
  language_version: 1.95.0
  files: (?i)\.(cu|cuh|c|cc|cpp|cxx|h|hh|hpp|hxx|inl|inc|ipp|tpp|hip|hu|tcc|txx|icc|c\+\+|h\+\+|cuda|cuinl|mm|ixx|cppm)(\.(in|erb|j2|jinja|jinja2))?$|(^|/)[^/.]+\.jinja2?$|(?-i:\.py)$
  require_serial: true
