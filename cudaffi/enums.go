package cudaffi

// The comment after each constant is its name in cuda.h, against which the
// tests check it.

// DeviceAttribute is a property of a device. Any number from cuda.h may be
// converted to it.
type DeviceAttribute int32

// Device attributes.
const (
	MaxThreadsPerBlock               DeviceAttribute = 1   // CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK
	MaxBlockDimX                     DeviceAttribute = 2   // CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X
	MaxBlockDimY                     DeviceAttribute = 3   // CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y
	MaxBlockDimZ                     DeviceAttribute = 4   // CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z
	MaxGridDimX                      DeviceAttribute = 5   // CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X
	MaxGridDimY                      DeviceAttribute = 6   // CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y
	MaxGridDimZ                      DeviceAttribute = 7   // CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z
	MaxSharedMemoryPerBlock          DeviceAttribute = 8   // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK
	TotalConstantMemory              DeviceAttribute = 9   // CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY
	WarpSize                         DeviceAttribute = 10  // CU_DEVICE_ATTRIBUTE_WARP_SIZE
	MaxRegistersPerBlock             DeviceAttribute = 12  // CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK
	ClockRate                        DeviceAttribute = 13  // CU_DEVICE_ATTRIBUTE_CLOCK_RATE
	MultiprocessorCount              DeviceAttribute = 16  // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	Integrated                       DeviceAttribute = 18  // CU_DEVICE_ATTRIBUTE_INTEGRATED
	ComputeMode                      DeviceAttribute = 20  // CU_DEVICE_ATTRIBUTE_COMPUTE_MODE
	ConcurrentKernels                DeviceAttribute = 31  // CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS
	ECCEnabled                       DeviceAttribute = 32  // CU_DEVICE_ATTRIBUTE_ECC_ENABLED
	PCIBusID                         DeviceAttribute = 33  // CU_DEVICE_ATTRIBUTE_PCI_BUS_ID
	PCIDeviceID                      DeviceAttribute = 34  // CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID
	MemoryClockRate                  DeviceAttribute = 36  // CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE
	GlobalMemoryBusWidth             DeviceAttribute = 37  // CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH
	L2CacheSize                      DeviceAttribute = 38  // CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE
	MaxThreadsPerMultiprocessor      DeviceAttribute = 39  // CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR
	AsyncEngineCount                 DeviceAttribute = 40  // CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT
	UnifiedAddressing                DeviceAttribute = 41  // CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING
	PCIDomainID                      DeviceAttribute = 50  // CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID
	ComputeCapabilityMajor           DeviceAttribute = 75  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	ComputeCapabilityMinor           DeviceAttribute = 76  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	MaxSharedMemoryPerMultiprocessor DeviceAttribute = 81  // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
	MaxSharedMemoryPerBlockOptin     DeviceAttribute = 97  // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
	MemoryPoolsSupported             DeviceAttribute = 115 // CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED
	TensorMapAccessSupported         DeviceAttribute = 127 // CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED
)

// FunctionAttribute is a property of a kernel.
type FunctionAttribute int32

// Function attributes. Only the last two can be set.
const (
	FunctionMaxThreads            FunctionAttribute = 0 // CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
	FunctionSharedBytes           FunctionAttribute = 1 // CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
	FunctionConstantBytes         FunctionAttribute = 2 // CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES
	FunctionLocalBytes            FunctionAttribute = 3 // CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES
	FunctionRegisters             FunctionAttribute = 4 // CU_FUNC_ATTRIBUTE_NUM_REGS
	FunctionPTXVersion            FunctionAttribute = 5 // CU_FUNC_ATTRIBUTE_PTX_VERSION
	FunctionBinaryVersion         FunctionAttribute = 6 // CU_FUNC_ATTRIBUTE_BINARY_VERSION
	FunctionMaxDynamicSharedBytes FunctionAttribute = 8 // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
	FunctionSharedMemoryCarveout  FunctionAttribute = 9 // CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
)

// MemoryType says where memory lies.
type MemoryType int32

// Memory types.
const (
	HostMemory   MemoryType = 1 // CU_MEMORYTYPE_HOST
	DeviceMemory MemoryType = 2 // CU_MEMORYTYPE_DEVICE
)

// DataType is the type of a tensor's elements.
type DataType int32

// Tensor element types. The packed ones need compute capability 10.0.
const (
	Uint8              DataType = 0  // CU_TENSOR_MAP_DATA_TYPE_UINT8
	Uint16             DataType = 1  // CU_TENSOR_MAP_DATA_TYPE_UINT16
	Uint32             DataType = 2  // CU_TENSOR_MAP_DATA_TYPE_UINT32
	Int32              DataType = 3  // CU_TENSOR_MAP_DATA_TYPE_INT32
	Uint64             DataType = 4  // CU_TENSOR_MAP_DATA_TYPE_UINT64
	Int64              DataType = 5  // CU_TENSOR_MAP_DATA_TYPE_INT64
	Float16            DataType = 6  // CU_TENSOR_MAP_DATA_TYPE_FLOAT16
	Float32            DataType = 7  // CU_TENSOR_MAP_DATA_TYPE_FLOAT32
	Float64            DataType = 8  // CU_TENSOR_MAP_DATA_TYPE_FLOAT64
	BFloat16           DataType = 9  // CU_TENSOR_MAP_DATA_TYPE_BFLOAT16
	Float32FTZ         DataType = 10 // CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ
	TFloat32           DataType = 11 // CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
	TFloat32FTZ        DataType = 12 // CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ
	Packed16U4Align8B  DataType = 13 // CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B
	Packed16U4Align16B DataType = 14 // CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN16B
	Packed16U6Align16B DataType = 15 // CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B
)

// Interleave is the layout of a tensor in global memory.
type Interleave int32

// Interleaved layouts.
const (
	InterleaveNone Interleave = 0 // CU_TENSOR_MAP_INTERLEAVE_NONE
	Interleave16B  Interleave = 1 // CU_TENSOR_MAP_INTERLEAVE_16B
	Interleave32B  Interleave = 2 // CU_TENSOR_MAP_INTERLEAVE_32B
)

// Swizzle is the bank pattern of a box in shared memory.
type Swizzle int32

// Swizzle patterns.
const (
	SwizzleNone              Swizzle = 0 // CU_TENSOR_MAP_SWIZZLE_NONE
	Swizzle32B               Swizzle = 1 // CU_TENSOR_MAP_SWIZZLE_32B
	Swizzle64B               Swizzle = 2 // CU_TENSOR_MAP_SWIZZLE_64B
	Swizzle128B              Swizzle = 3 // CU_TENSOR_MAP_SWIZZLE_128B
	Swizzle128BAtom32B       Swizzle = 4 // CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B
	Swizzle128BAtom32BFlip8B Swizzle = 5 // CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B_FLIP_8B
	Swizzle128BAtom64B       Swizzle = 6 // CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B
)

// L2Promotion is the size in which the L2 cache fetches a tensor.
type L2Promotion int32

// L2 fetch sizes.
const (
	L2PromotionNone L2Promotion = 0 // CU_TENSOR_MAP_L2_PROMOTION_NONE
	L2Promotion64B  L2Promotion = 1 // CU_TENSOR_MAP_L2_PROMOTION_L2_64B
	L2Promotion128B L2Promotion = 2 // CU_TENSOR_MAP_L2_PROMOTION_L2_128B
	L2Promotion256B L2Promotion = 3 // CU_TENSOR_MAP_L2_PROMOTION_L2_256B
)

// Fill is what a load from outside a tensor reads.
type Fill int32

// Out-of-bounds fills. FillNaN is for floating-point types only.
const (
	FillZero Fill = 0 // CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE
	FillNaN  Fill = 1 // CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
)

// WideMode says how many pixels a wide im2col load takes.
type WideMode int32

// Wide modes: PixelsPerColumn pixels, or always 128.
const (
	WideModeW    WideMode = 0 // CU_TENSOR_MAP_IM2COL_WIDE_MODE_W
	WideModeW128 WideMode = 1 // CU_TENSOR_MAP_IM2COL_WIDE_MODE_W128
)
