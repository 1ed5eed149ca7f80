// Package overhead is perfbot's built-in suite: it measures what package
// cudaffi costs over the CUDA driver.
//
// Most operations have a twin, "NAME [C]", which makes the same driver calls
// in a C loop; the difference between the two is the binding's overhead. Where
// no NVIDIA driver is installed, the calls go to cudaffi's null driver and the
// workloads and compilations are left out.
package overhead
