! Solves Poisson's equation on a periodic cube, and compares with the exact solution.
!
!   mpifort $(pkg-config --variable=fortran_module ftbench-mpi) poisson.f90 $(pkg-config --libs ftbench-mpi)
!   mpirun -np 2 ./a.out
program poisson
    use ftbench
    use mpi_f08
    implicit none
    integer(c_int64_t), parameter :: n(3) = [128, 48, 30]
    real(c_double), parameter :: pi = acos(-1d0)
    type(c_ptr) :: plan, options
    type(ftb_box) :: field, spectrum
    real(c_double), allocatable :: u(:, :, :), exact(:, :, :)
    complex(c_double_complex), allocatable :: modes(:, :, :)
    real(c_double) :: p(3), first, second, error
    integer(c_int64_t) :: i, j, k, wave(3)
    integer :: rank

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    options = ftb_options_create()
    if (ftb_options_set(options, "type", "real") /= FTB_OK) error stop ftb_options_error(options)
    if (ftb_plan_mpi(plan, MPI_COMM_WORLD%mpi_val, n, options) /= FTB_OK) error stop ftb_options_error(options)
    field = ftb_field_box(plan)
    spectrum = ftb_spectrum_box(plan)
    allocate (u(field%count(1), field%count(2), field%count(3)), source=0d0)
    allocate (exact, source=u)
    allocate (modes(spectrum%count(1), spectrum%count(3), spectrum%count(2)))

    do concurrent(i=1:field%count(1), j=1:field%count(2), k=1:field%count(3))
        p = 2*pi*real(field%start + [i, j, k] - 1, c_double)/real(n, c_double)
        first = sin(p(1))*cos(2*p(2))*sin(3*p(3))
        second = cos(4*p(1) + p(2) - 2*p(3))
        exact(i, j, k) = first + second
        u(i, j, k) = -14*first - 21*second
    end do
    if (ftb_forward(plan, u, modes) /= FTB_OK) error stop ftb_plan_error(plan)
    do concurrent(i=1:spectrum%count(1), j=1:spectrum%count(2), k=1:spectrum%count(3))
        wave = spectrum%start + [i, j, k] - 1
        wave = min(wave, n - wave)
        modes(i, k, j) = merge((0d0, 0d0), -modes(i, k, j)/real(max(1, int(sum(wave**2))), c_double), all(wave == 0))
    end do
    if (ftb_backward_scaled(plan, modes, u, ftb_factor(scale=1/real(product(n), c_double))) /= FTB_OK) &
        error stop ftb_plan_error(plan)

    error = max(0d0, maxval(abs(u - exact)))
    if (.not. all(abs(u) < 3)) error = huge(error) ! maxval would drop a NaN
    call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
    if (rank == 0) print "(a, es8.1)", "largest error", error
    call ftb_destroy(plan)
    call ftb_options_destroy(options)
    call MPI_Finalize()
    if (error > 1d-12) error stop 1
end program
