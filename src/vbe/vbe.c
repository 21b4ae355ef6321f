__attribute__((visibility("default"))) int shoal_vbe_offsets(void) { return 2; }
__attribute__((visibility("default"))) int shoal_generate_vbe_metadata(void) { return 2; }
__attribute__((visibility("default"))) int shoal_batch_pointers(void) { return 2; }
