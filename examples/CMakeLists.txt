# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(poisson C)
find_package(ftbench REQUIRED COMPONENTS mpi)
add_executable(poisson poisson.c solver.c)
target_link_libraries(poisson ftbench::mpi m)
