site_name: Screenlens
site_dir: build/site
use_directory_urls: false

# Web fonts and `repo_url` would make the site send requests to other servers.
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

hooks: [docs_tools/hooks.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [clients/python]
          options:
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

markdown_extensions:
  - attr_list
  - pymdownx.superfences
  - toc: {permalink: true}

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Getting started:
      - getting-started/quickstart.md
      - getting-started/install.md
  - Guides:
      - guides/detection.md
      - guides/search.md
      - guides/library.md
      - guides/click-targets.md
      - guides/view-trees.md
      - guides/code.md
      - guides/scores.md
      - guides/alt-text.md
      - guides/language-models.md
      - guides/audit.md
      - guides/android-projects.md
      - guides/web-ui.md
      - guides/python.md
  - Deployment:
      - deployment/serving.md
      - deployment/security.md
      - deployment/http.md
      - deployment/kubernetes.md
      - deployment/milvus.md
      - deployment/gpu.md
  - Training:
      - training/detector.md
      - training/harvest.md
      - training/labels.md
      - training/other-models.md
      - training/synthetic-data.md
  - Reference:
      - reference/cli.md
      - reference/sdk.md
      - reference/grpc.md
      - reference/input-formats.md
      - reference/hierarchies.md
      - reference/storage-formats.md
      - reference/limits.md
      - reference/metrics.md
      - reference/models.md
      - reference/performance.md
  - Development:
      - development/architecture.md
      - development/testing.md
