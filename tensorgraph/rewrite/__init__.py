"""The pass manager and the rewriter, on which every transform is built."""
