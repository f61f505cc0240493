name: Install ptxas
description: Puts NVIDIA's assembler on the PATH, since only it knows a PTX kernel's registers and stack

runs:
  using: composite
  steps:
    - shell: bash
      run: |
        python3 -m pip install --quiet --no-deps --target "$RUNNER_TEMP/nvcc" 'nvidia-cuda-nvcc==13.0.*'
        sudo ln -s "$RUNNER_TEMP/nvcc/nvidia/cu13/bin/ptxas" /usr/local/bin/
