#include "Inputs/setup.h"

int main(int argc, char** argv) {
  set_up();
  // A quarter of 85017493504 is 21254373376.
  // RUN: %check %s --args=large | %expect %s --check-prefix=LARGE
  SCENARIO(large) {
    // LARGE: :[[@LINE+1]]:{{.*}}: warning: `field` asks for 19.8 GiB at once, and OpenCL allows one buffer 19.8 GiB on h100 [allocation-too-large]
    cl_mem field = BUFFER(21254373377);
    // LARGE: note: the limit is `CL_DEVICE_MAX_MEM_ALLOC_SIZE` (reported)
    // LARGE: help: split it into 2 buffers or more
    // LARGE: limits: cannot determine
  }
  // RUN: echo '{"schema":1,"name":"firm","memory":{"bytes":"80GiB"},"opencl":{"largest_buffer":{"bytes":"2GiB"}}}' > %t.firm.json
  // RUN: not %check %s --args=large --device %t.firm.json | %expect %s --check-prefix=FIRM
  // FIRM: error: `field` asks for 19.8 GiB at once, and OpenCL allows one buffer 2.0 GiB on firm
  // FIRM: limits: exceeds a limit
  // RUN: %check %s --args=largest --device rtx3090 | %expect %s --check-prefix=LARGEST
  // LARGEST: fits rtx3090
  // LARGEST-NEXT: (6353846272 bytes)
  SCENARIO(largest) {
    cl_ulong most;
    clGetDeviceInfo(devices[0], CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof most, &most, NULL);
    clear(queue, BUFFER(most), most);
  }
  // The same size as a constant is too much for a card with a little less memory.
  // RUN: %check %s --args=near --device rtx3090 | %expect %s --check-prefix=NEAR
  // NEAR: note: {{.*}} OpenCL allows one buffer only about 5.9 GiB on rtx3090
  // NEAR: limits: cannot determine
  SCENARIO(near) { BUFFER(6353846272); }

  // RUN: %check %s --args="size 5" --format json | %flat | FileCheck %s --check-prefix=SIZE
  // SIZE: name:mebibytes,{{[^}]*}}largest_fit:20269
  SCENARIO(size) {
    const int mebibytes = atoi(argv[2]);
    BUFFER((size_t)mebibytes << 20);
  }

  // RUN: %check %s --args="many 9" --device c2070 | %expect %s --check-prefix=MANY
  // RUN: %check %s --args="many 8" --device c2070 | %expect %s --check-prefix=FEWER
  // RUN: %check %s --args="many 9" --device t4 | %expect %s --check-prefix=FEWER
  // FEWER: limits: fits
  SCENARIO(many) {
    cl_mem parts[9];
    // MANY: :[[@LINE+1]]:{{.*}}: warning: OpenCL buffers of 4.4 GiB may exceed the 4.0 GiB that a process can address on c2070 [address-space-limit]
    for (int i = 0; i < atoi(argv[2]); ++i) parts[i] = BUFFER(500 << 20);
    // MANY: note: the limit is that of the driver's addresses (reported)
    // MANY: note: drivers from release 352 on have no such limit
    // MANY: use a larger card such as
    // MANY: limits: cannot determine
  }
  // A profile from before there were OpenCL limits gets the usual ones, and one can lift them.
  // RUN: echo '{"schema":1,"name":"old","memory":{"bytes":"6GiB"},"properties":{"major":2,"minor":0}}' > %t.json
  // RUN: %check %s --args="many 9" --device %t.json | FileCheck %s --check-prefix=OLD
  // OLD: [address-space-limit]
  // RUN: sed 's/"schema"/"opencl":{"address_space":null},&/' %t.json > %t.wide.json
  // RUN: %check %s --args="many 9" --device %t.wide.json | %expect %s --check-prefix=FEWER
  // The driver decides, whatever the card.
  // RUN: sed 's/"schema"/"driver":"390.157",&/' %t.json > %t.new.json
  // RUN: %check %s --args="many 9" --device %t.new.json | %expect %s --check-prefix=FEWER
  // RUN: sed 's/"major":2/"major":5/; s/"schema"/"driver":"340.29",&/' %t.json > %t.maxwell.json
  // RUN: %check %s --args="many 9" --device %t.maxwell.json | FileCheck %s --check-prefix=OLD
  // RUN: sed 's/"schema"/"opencl":{"address_space":{"bytes":"4GiB"}},&/' %t.json > %t.narrow.json
  // RUN: not %check %s --args="many 9" --device %t.narrow.json | %expect %s --check-prefix=NARROW
  // NARROW: error: OpenCL buffers of 4.4 GiB exceed the 4.0 GiB that a process can address on old

  // RUN: not %check %s --args="local 49153" | %expect %s --check-prefix=LOCAL
  // RUN: %check %s --args="local 49136" | %expect %s --check-prefix=FEWER
  // An H200 refused an argument of all 49152 bytes.
  // RUN: %check %s --args="local 49152" | %expect %s --check-prefix=ALL-LOCAL
  // ALL-LOCAL: limits: cannot determine
  // LOCAL: error: `step` needs 49153 bytes (48.0 KiB) of local memory per work-group, and may have 49152 bytes
  SCENARIO(local) { launch(queue, BUFFER(4), atoi(argv[2])); }

  // Each GPU holds what its own queue has used: 1000 + 30 on the first, 2000 + 30 on the last.
  // RUN: %check %s --args=several --gpus 2 --format json | %flat | FileCheck %s --check-prefix=TWO
  // RUN: %check %s --args=several --format json | %flat | FileCheck %s --check-prefix=ONE
  // TWO: peak:{device:{min:2030,max:2030}
  // ONE: peak:{device:{min:3030,max:3030}
  SCENARIO(several) {
    cl_mem left = BUFFER(1000), right = BUFFER(2000), both = BUFFER(30);
    clear(queue, left, 1000);
    launch(last_queue, right, 4);
    clear(queue, both, 30);
    clear(last_queue, both, 30);
  }

  // RUN: %check %s --args=pinned --format json | %flat | FileCheck %s --check-prefix=PINNED
  // PINNED: pinned:{min:4096,max:4096}
  SCENARIO(pinned) { clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 4096, NULL, NULL); }

  // A kernel may write the host memory that its buffer uses.
  // RUN: %check %s --args=written | FileCheck %s --check-prefix=WRITTEN
  // WRITTEN: the result depends on a value computed on the GPU
  SCENARIO(written) {
    unsigned count = 1;
    launch(queue, clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, &count, NULL), 4);
    BUFFER(count);
  }

  // RUN: %check %s --args=unknown --format json | %flat | FileCheck %s --check-prefix=UNKNOWN
  // UNKNOWN: verdict:unknown{{.*}}device:{min:0,max:null}{{.*}}`clCreatePipe`
  SCENARIO(unknown) { clCreatePipe(context, 0, 4, 100, NULL, NULL); }

  // RUN: not %check %s --args=faults | %expect %s --check-prefix=FAULTS
  SCENARIO(faults) {
    float host[100];
    cl_mem small = BUFFER(100);
    // FAULTS: :[[@LINE+1]]:{{.*}}: error: `small` has 100 bytes, and `clEnqueueReadBuffer` needs 400 bytes [size-mismatch]
    clEnqueueReadBuffer(queue, small, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL);
    clReleaseMemObject(small);
    // FAULTS: :[[@LINE+1]]:{{.*}}: error: `small` (100 B) is released twice [mismatched-free]
    clReleaseMemObject(small);
    for (int frame = 0; frame < 1000; ++frame) {
      // FAULTS: :[[@LINE+1]]:{{.*}}: warning: `scratch` leaks 1.0 MiB per iteration
      cl_mem scratch = BUFFER(1 << 20);
      // FAULTS: help: release it with `clReleaseMemObject`
      launch(queue, scratch, 4);
    }
  }
  return 0;
}
