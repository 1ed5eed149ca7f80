package cudaffi

import "fmt"

// Status is an error code of the driver. Every code has a name, with no library
// loaded; those that programs commonly handle have a constant too.
type Status int32

// The driver's error codes.
const (
	ErrInvalidValue               Status = 1   // CUDA_ERROR_INVALID_VALUE
	ErrOutOfMemory                Status = 2   // CUDA_ERROR_OUT_OF_MEMORY
	ErrNotInitialized             Status = 3   // CUDA_ERROR_NOT_INITIALIZED
	ErrDeinitialized              Status = 4   // CUDA_ERROR_DEINITIALIZED
	ErrStubLibrary                Status = 34  // CUDA_ERROR_STUB_LIBRARY
	ErrDeviceUnavailable          Status = 46  // CUDA_ERROR_DEVICE_UNAVAILABLE
	ErrNoDevice                   Status = 100 // CUDA_ERROR_NO_DEVICE
	ErrInvalidDevice              Status = 101 // CUDA_ERROR_INVALID_DEVICE
	ErrInvalidImage               Status = 200 // CUDA_ERROR_INVALID_IMAGE
	ErrInvalidContext             Status = 201 // CUDA_ERROR_INVALID_CONTEXT
	ErrNoBinaryForGPU             Status = 209 // CUDA_ERROR_NO_BINARY_FOR_GPU
	ErrECCUncorrectable           Status = 214 // CUDA_ERROR_ECC_UNCORRECTABLE
	ErrInvalidPTX                 Status = 218 // CUDA_ERROR_INVALID_PTX
	ErrUnsupportedPTXVersion      Status = 222 // CUDA_ERROR_UNSUPPORTED_PTX_VERSION
	ErrInvalidHandle              Status = 400 // CUDA_ERROR_INVALID_HANDLE
	ErrIllegalState               Status = 401 // CUDA_ERROR_ILLEGAL_STATE
	ErrNotFound                   Status = 500 // CUDA_ERROR_NOT_FOUND
	ErrNotReady                   Status = 600 // CUDA_ERROR_NOT_READY
	ErrIllegalAddress             Status = 700 // CUDA_ERROR_ILLEGAL_ADDRESS
	ErrLaunchOutOfResources       Status = 701 // CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
	ErrLaunchTimeout              Status = 702 // CUDA_ERROR_LAUNCH_TIMEOUT
	ErrContextIsDestroyed         Status = 709 // CUDA_ERROR_CONTEXT_IS_DESTROYED
	ErrAssert                     Status = 710 // CUDA_ERROR_ASSERT
	ErrIllegalInstruction         Status = 715 // CUDA_ERROR_ILLEGAL_INSTRUCTION
	ErrMisalignedAddress          Status = 716 // CUDA_ERROR_MISALIGNED_ADDRESS
	ErrLaunchFailed               Status = 719 // CUDA_ERROR_LAUNCH_FAILED
	ErrNotPermitted               Status = 800 // CUDA_ERROR_NOT_PERMITTED
	ErrNotSupported               Status = 801 // CUDA_ERROR_NOT_SUPPORTED
	ErrSystemNotReady             Status = 802 // CUDA_ERROR_SYSTEM_NOT_READY
	ErrSystemDriverMismatch       Status = 803 // CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
	ErrCompatNotSupportedOnDevice Status = 804 // CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE
	ErrStreamCaptureUnsupported   Status = 900 // CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
	ErrStreamCaptureInvalidated   Status = 901 // CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
	ErrStreamCaptureUnjoined      Status = 904 // CUDA_ERROR_STREAM_CAPTURE_UNJOINED
	ErrUnknown                    Status = 999 // CUDA_ERROR_UNKNOWN
)

// Error gives the name that NVIDIA's documentation uses, and advice where the
// cause is the host or the build.
func (s Status) Error() string {
	text := fmt.Sprintf("CUDA error %d", int32(s))
	if s > 0 && int(s) < len(statusNames) && statusNames[s] != "" {
		text = fmt.Sprintf("CUDA_ERROR_%s (%d)", statusNames[s], int32(s))
	}
	if advice := s.advice(); advice != "" {
		text += ": " + advice
	}
	return text
}

// Sticky reports whether the error leaves the context unusable, so that later
// calls fail with it too. It may come from a kernel that was launched earlier.
func (s Status) Sticky() bool {
	switch s {
	case 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911:
		return true
	}
	return false
}

func (s Status) advice() string {
	switch s {
	case ErrStubLibrary:
		return "this is the toolkit's link-time stub; take its folder out of LD_LIBRARY_PATH"
	case ErrNoDevice:
		return "the driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"
	case ErrDeviceUnavailable:
		return "the GPU may be in exclusive use by another process"
	case ErrNoBinaryForGPU:
		return "compile for this GPU's compute capability"
	case ErrUnsupportedPTXVersion:
		return "the PTX is newer than the driver; load a cubin or update the driver"
	case ErrSystemDriverMismatch:
		return "the driver's library and kernel module differ in version; reboot after a driver update"
	}
	if s.Sticky() {
		return "the process must be restarted to use the GPU again"
	}
	return ""
}

var statusNames = [...]string{
	1: "INVALID_VALUE", 2: "OUT_OF_MEMORY", 3: "NOT_INITIALIZED", 4: "DEINITIALIZED", 5: "PROFILER_DISABLED",
	6: "PROFILER_NOT_INITIALIZED", 7: "PROFILER_ALREADY_STARTED", 8: "PROFILER_ALREADY_STOPPED",
	34: "STUB_LIBRARY", 36: "CALL_REQUIRES_NEWER_DRIVER", 46: "DEVICE_UNAVAILABLE", 100: "NO_DEVICE",
	101: "INVALID_DEVICE", 102: "DEVICE_NOT_LICENSED", 200: "INVALID_IMAGE", 201: "INVALID_CONTEXT",
	202: "CONTEXT_ALREADY_CURRENT", 205: "MAP_FAILED", 206: "UNMAP_FAILED", 207: "ARRAY_IS_MAPPED",
	208: "ALREADY_MAPPED", 209: "NO_BINARY_FOR_GPU", 210: "ALREADY_ACQUIRED", 211: "NOT_MAPPED",
	212: "NOT_MAPPED_AS_ARRAY", 213: "NOT_MAPPED_AS_POINTER", 214: "ECC_UNCORRECTABLE", 215: "UNSUPPORTED_LIMIT",
	216: "CONTEXT_ALREADY_IN_USE", 217: "PEER_ACCESS_UNSUPPORTED", 218: "INVALID_PTX",
	219: "INVALID_GRAPHICS_CONTEXT", 220: "NVLINK_UNCORRECTABLE", 221: "JIT_COMPILER_NOT_FOUND",
	222: "UNSUPPORTED_PTX_VERSION", 223: "JIT_COMPILATION_DISABLED", 224: "UNSUPPORTED_EXEC_AFFINITY",
	225: "UNSUPPORTED_DEVSIDE_SYNC", 226: "CONTAINED", 300: "INVALID_SOURCE", 301: "FILE_NOT_FOUND",
	302: "SHARED_OBJECT_SYMBOL_NOT_FOUND", 303: "SHARED_OBJECT_INIT_FAILED", 304: "OPERATING_SYSTEM",
	400: "INVALID_HANDLE", 401: "ILLEGAL_STATE", 402: "LOSSY_QUERY", 500: "NOT_FOUND", 600: "NOT_READY",
	700: "ILLEGAL_ADDRESS", 701: "LAUNCH_OUT_OF_RESOURCES", 702: "LAUNCH_TIMEOUT",
	703: "LAUNCH_INCOMPATIBLE_TEXTURING", 704: "PEER_ACCESS_ALREADY_ENABLED", 705: "PEER_ACCESS_NOT_ENABLED",
	708: "PRIMARY_CONTEXT_ACTIVE", 709: "CONTEXT_IS_DESTROYED", 710: "ASSERT", 711: "TOO_MANY_PEERS",
	712: "HOST_MEMORY_ALREADY_REGISTERED", 713: "HOST_MEMORY_NOT_REGISTERED", 714: "HARDWARE_STACK_ERROR",
	715: "ILLEGAL_INSTRUCTION", 716: "MISALIGNED_ADDRESS", 717: "INVALID_ADDRESS_SPACE", 718: "INVALID_PC",
	719: "LAUNCH_FAILED", 720: "COOPERATIVE_LAUNCH_TOO_LARGE", 721: "TENSOR_MEMORY_LEAK", 800: "NOT_PERMITTED",
	801: "NOT_SUPPORTED", 802: "SYSTEM_NOT_READY", 803: "SYSTEM_DRIVER_MISMATCH",
	804: "COMPAT_NOT_SUPPORTED_ON_DEVICE", 805: "MPS_CONNECTION_FAILED", 806: "MPS_RPC_FAILURE",
	807: "MPS_SERVER_NOT_READY", 808: "MPS_MAX_CLIENTS_REACHED", 809: "MPS_MAX_CONNECTIONS_REACHED",
	810: "MPS_CLIENT_TERMINATED", 811: "CDP_NOT_SUPPORTED", 812: "CDP_VERSION_MISMATCH",
	900: "STREAM_CAPTURE_UNSUPPORTED", 901: "STREAM_CAPTURE_INVALIDATED", 902: "STREAM_CAPTURE_MERGE",
	903: "STREAM_CAPTURE_UNMATCHED", 904: "STREAM_CAPTURE_UNJOINED", 905: "STREAM_CAPTURE_ISOLATION",
	906: "STREAM_CAPTURE_IMPLICIT", 907: "CAPTURED_EVENT", 908: "STREAM_CAPTURE_WRONG_THREAD", 909: "TIMEOUT",
	910: "GRAPH_EXEC_UPDATE_FAILURE", 911: "EXTERNAL_DEVICE", 912: "INVALID_CLUSTER_SIZE",
	913: "FUNCTION_NOT_LOADED", 914: "INVALID_RESOURCE_TYPE", 915: "INVALID_RESOURCE_CONFIGURATION",
	916: "KEY_ROTATION", 917: "STREAM_DETACHED", 999: "UNKNOWN",
}
