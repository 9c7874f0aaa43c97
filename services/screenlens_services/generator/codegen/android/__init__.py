"""Code shared by the Android XML and Jetpack Compose targets."""
