"""The generator service: view trees, code generation, alt text, audits and click targets."""
