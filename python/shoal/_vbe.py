VBEMetadata = generate_vbe_metadata = vbe_metadata = None
