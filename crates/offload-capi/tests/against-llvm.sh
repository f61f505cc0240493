#!/usr/bin/env bash
# Holds a distribution against LLVM 22's liboffload, from Debian's liboffload-22-dev.
# Usage: against-llvm.sh DIST
set -euo pipefail

dist=$(realpath "$1")
llvm=/usr/lib/llvm-22
client=$(dirname "$0")/c/client.c
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export LD_LIBRARY_PATH=$dist/lib

# Runs a function on LLVM's prefix and on ours, and requires the same output.
same() {
    "$1" "$llvm" >"$work/llvm"
    "$1" "$dist" >"$work/ours"
    [[ -s $work/llvm ]]
    diff --unified "$work/llvm" "$work/ours"
    echo "same $1: $(wc -l <"$work/ours") lines"
}

compile() {
    local prefix=$1
    shift
    cc -std=c17 -Wall -Wextra -Werror -include stdbool.h -I"$prefix/include" "$@"
}

exports() {
    nm --dynamic --defined-only --just-symbols "$1/lib/libLLVMOffload.so.22.1" | grep -vx VERS1.0 | sort
}

prototypes() {
    compile "$1" -fsyntax-only -aux-info "$work/prototypes" -x c "$1/include/offload/OffloadAPI.h" -w
    grep -o 'extern ol_result_t.*' "$work/prototypes" | sed 's|/\* ??? \*/|void|' | sort
}

constants() {
    {
        cat <<'C'
#include <offload/OffloadAPI.h>
#include <stdio.h>
#define SHOW(x) printf("%s %ld\n", #x, (long)(x));
int main(void) {
C
        grep -oP '^ *\KOL_\w+(?= = )' "$llvm/include/offload/OffloadAPI.h" | sed 's/.*/SHOW(&)/'
        for field in ol_error_struct_t,{Code,Details} ol_dimensions_t,{x,y,z} \
            ol_code_location_t,{FunctionName,SourceFile,LineNumber,ColumnNumber} \
            ol_kernel_launch_size_args_t,{Dimensions,NumGroups,GroupSize,DynSharedMemory}; do
            echo "SHOW(offsetof($field))"
        done
        echo '}'
    } | compile "$1" -o "$work/constants" -x c -
    "$work/constants"
}

# Built against each header and library, and run on ours.
client() {
    compile "$1" -o "$work/client" "$client" -L"$1/lib" -lLLVMOffload
    "$work/client"
}

same exports
same prototypes
same constants
same client
c++ -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c++ "$dist/include/offload/OffloadAPI.h"

# LLVM's tool prints what ours does, less our additions, and the loader has nothing to say.
# A CPU's clock changes from one moment to the next.
steady() {
    sed -E 's/^(Max Clock Frequency:) [0-9]+/\1/; /^$/d'
}
"$llvm/bin/llvm-offload-device-info" 2>&1 | steady >"$work/llvm"
"$dist/bin/device-info" | sed -E '/^(Vendor|Ironstone Device|Kernel Target):/d; /^Unavailable:/,$d' |
    steady >"$work/ours"
diff --unified "$work/llvm" "$work/ours"
echo "same listing: $(wc -l <"$work/ours") lines"
