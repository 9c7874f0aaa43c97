# The requirements are those of pyproject.toml's `dev` extra, which `make lint` uses.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: python
        additional_dependencies: ["ruff==0.17.*"]
        types_or: [python, pyi]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: python
        additional_dependencies: ["ruff==0.17.*"]
        types_or: [python, pyi, markdown]
        require_serial: true
      - id: clang-format
        name: clang-format
        entry: clang-format -i
        language: python
        additional_dependencies: ["clang-format==23.*"]
        files: ^(native|tests/native/cuda_on_host)/.*\.(cpp|h|cu|cuh)$
      - id: buf-format
        name: buf format
        entry: buf format --write protos
        language: python
        additional_dependencies: ["buf-bin>=1.75"]
        files: ^protos/
        pass_filenames: false
      - id: buf-lint
        name: buf lint
        entry: buf lint protos
        language: python
        additional_dependencies: ["buf-bin>=1.75"]
        files: ^protos/
        pass_filenames: false
