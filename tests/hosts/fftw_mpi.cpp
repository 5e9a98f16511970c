// Without PIE, a program that takes a function's address has a stub of its own under that name.
#include <complex>
#include <fftw3-mpi.h>
#include <memory>
#include <type_traits>
#include <vector>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    std::vector<std::complex<double>> u(64 * 64 * 64);
    auto *array = reinterpret_cast<fftw_complex *>(u.data());
    {
        std::unique_ptr<std::remove_pointer_t<fftw_plan>, void (*)(fftw_plan)> plan(
            fftw_mpi_plan_dft_3d(64, 64, 64, array, array, MPI_COMM_SELF, FFTW_FORWARD,
                                 FFTW_ESTIMATE),
            fftw_destroy_plan);
        void (*volatile execute)(fftw_plan) = fftw_execute;
        u[0] = 2;
        execute(plan.get());
    }
    MPI_Finalize();
    return u.back() != 2.0;
}
