package overhead

// #include "twin.h"
import "C"

import (
	_ "embed"
	"errors"

	"github.com/perfbot/perfbot/cudaffi"
)

//go:embed kernels/springs.ptx
var springsPTX string

// A step is 20 launches of kernels so small that launching them is the cost.
const massCount, substeps, timeStep = 256, 10, 1.0 / 16

var ringShape = cudaffi.Config{Grid: cudaffi.Dim{X: 1}, Block: cudaffi.Dim{X: massCount}}

type mass struct{ position, velocity float32 }

// simulation is a ring of springs on the device, which a CPU follows.
type simulation struct {
	*rig
	kick, drift *cudaffi.Function
	masses      *cudaffi.Buffer[mass]
	want        []mass
	ahead       int // steps that the device has made and the CPU has not
}

// simulate times steps that are queued in the given way, up to their completion.
func simulate(way func(*simulation) (loops, error)) func(*rig) (loops, error) {
	return func(r *rig) (loops, error) {
		s, err := newSimulation(r)
		if err != nil {
			return loops{}, err
		}
		l, err := way(s)
		return loops{run: s.finished(l.run), twin: s.finished(l.twin), verify: s.verify, rate: "steps/s"}, err
	}
}

func newSimulation(r *rig) (*simulation, error) {
	kick, kickErr := r.kernel(springsPTX, "kick", 8)
	drift, driftErr := r.kernel(springsPTX, "drift", 8)
	masses, allocErr := cudaffi.Alloc[mass](r.ctx, massCount)
	if err := errors.Join(kickErr, driftErr, allocErr); err != nil {
		return nil, err
	}
	s := &simulation{rig: r, kick: kick, drift: drift, masses: masses, want: make([]mass, massCount)}
	random := seededRandom()
	for i := range s.want {
		s.want[i].position = random.Float32()
	}
	return s, masses.Upload(r.stream, s.want)
}

func (s *simulation) finished(queue func(int) error) func(int) error {
	return func(steps int) error {
		s.ahead += steps
		return errors.Join(queue(steps), s.stream.Synchronize())
	}
}

func (s *simulation) queueStep() (err error) {
	for i := 0; i < substeps && err == nil; i++ {
		if err = s.stream.Launch(s.kick, ringShape, s.masses.Arg()); err == nil {
			err = s.stream.Launch(s.drift, ringShape, s.masses.Arg())
		}
	}
	return err
}

func (s *simulation) twinSteps() func(int) error {
	t := s.newTwin()
	t.kernels = [2]C.twin_kernel{twinKernel(s.kick, ringShape, s.masses.Ptr()), twinKernel(s.drift, ringShape, s.masses.Ptr())}
	loop := twinLoop(C.twin_launch_both, t)
	return func(steps int) error { return loop(steps * substeps) }
}

func plainSteps(s *simulation) (loops, error) {
	return loops{run: repeat(s.queueStep), twin: s.twinSteps()}, nil
}

func batchSteps(s *simulation) (l loops, err error) {
	var batch cudaffi.Batch
	for range substeps {
		err = errors.Join(err, batch.Add(s.kick, ringShape, s.masses.Arg()), batch.Add(s.drift, ringShape, s.masses.Arg()))
	}
	return loops{run: repeat(func() error { return s.stream.LaunchBatch(&batch) }), twin: s.twinSteps()}, err
}

func graphSteps(s *simulation) (loops, error) { return s.replay(s.queueStep) }

func (s *simulation) verify() error {
	m := s.want
	for range s.ahead * substeps {
		for i := range m {
			left, right := m[(i+massCount-1)%massCount].position, m[(i+1)%massCount].position
			m[i].velocity += float32(((left - m[i].position) + (right - m[i].position)) * timeStep)
		}
		for i := range m {
			m[i].position += float32(m[i].velocity * timeStep)
		}
	}
	s.ahead = 0
	var got [massCount]mass
	if err := s.masses.Download(s.stream, got[:]); err != nil {
		return err
	}
	return compare(got[:], m)
}
