# Images are known by their SHA-256 digests.
LIBRARIES += nettle
