// Package gpu reads the measured GPU's identity and state through NVML. Only
// a job's process uses it, since a driver can hang or crash its caller.
package gpu
