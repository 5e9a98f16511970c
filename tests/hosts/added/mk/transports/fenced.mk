$(OBJ)/fenced/%.o: CC := mpicc
fenced.objects := $(OBJ)/fenced/transport.o
fenced.runtime := $(C_MAIN)
fenced.link := mpicc
$(eval $(call transport,fenced))
