"""compare --application: what would the user's own FFTW-MPI program gain?"""
