"""The style stages of code generation: colours, shapes, typography and images."""
