! An FFTW-MPI program in Fortran. A wave must become one mode, and come back.
program waves
    use, intrinsic :: iso_c_binding
    use mpi
    implicit none
    include 'fftw3-mpi.f03'
    integer(c_intptr_t), parameter :: nx = 48, ny = 40, nz = 36
    real(c_double), parameter :: pi = acos(-1d0)
    integer(c_intptr_t) :: room, planes, first, i, j, k
    complex(c_double_complex), pointer :: u(:, :, :)
    complex(c_float_complex), pointer :: v(:, :, :)
    complex(c_double_complex), allocatable :: wave(:, :, :), mode(:, :, :)
    type(c_ptr) :: forward, backward
    integer :: status

    call MPI_Init(status)
    call fftw_mpi_init()
    room = fftw_mpi_local_size_3d(nz, ny, nx, MPI_COMM_WORLD, planes, first)
    call c_f_pointer(fftw_alloc_complex(room), u, [nx, ny, planes])
    call c_f_pointer(fftwf_alloc_complex(room), v, [nx, ny, planes])
    allocate (wave(nx, ny, planes), mode(nx, ny, planes))
    do concurrent(i=1:nx, j=1:ny, k=1:planes)
        wave(i, j, k) = exp((0d0, 2d0)*pi*((i - 1d0)/nx + 2*(j - 1d0)/ny + 3*(first + k - 1d0)/nz))
        mode(i, j, k) = merge(1, 0, i == 2 .and. j == 3 .and. first + k == 4)
    end do

    forward = fftw_mpi_plan_dft_3d(nz, ny, nx, u, u, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE)
    backward = fftw_mpi_plan_dft_3d(nz, ny, nx, u, u, MPI_COMM_WORLD, FFTW_BACKWARD, FFTW_ESTIMATE)
    u = wave/(nx*ny*nz)
    call fftw_mpi_execute_dft(forward, u, u)
    if (.not. all(abs(u - mode) < 1d-13)) error stop 'forward'
    call fftw_destroy_plan(forward)
    call dfftw_execute(backward)
    if (.not. all(abs(u - wave) < 1d-12)) error stop 'backward, by the old interface'
    call dfftw_destroy_plan(backward)

    forward = fftwf_mpi_plan_dft_3d(nz, ny, nx, v, v, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_ESTIMATE)
    v = cmplx(wave/(nx*ny*nz), kind=c_float)
    call fftwf_mpi_execute_dft(forward, v, v)
    if (.not. all(abs(v - mode) < 1d-5)) error stop 'single precision'
    call fftwf_destroy_plan(forward)
    call MPI_Finalize(status)
end program
