"""library: how fast is libftbench beside the other FFTs that are installed?"""
