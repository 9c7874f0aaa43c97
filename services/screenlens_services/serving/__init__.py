"""The serving layer that all services share: gRPC and HTTP, auth, admission control and metrics."""
