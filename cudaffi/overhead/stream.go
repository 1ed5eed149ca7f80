package overhead

// #include "twin.h"
import "C"

func streamOperations() []operation {
	return []operation{
		{name: "event create and destroy", gpu: 500, null: 200, setup: eventCreate},
		{name: "event record", gpu: 250, null: 40, setup: eventRecord},
		{name: "event query", gpu: 1400, null: 40, setup: eventQuery},
		{name: "event synchronize", gpu: 1500, null: 40, setup: eventSynchronize},
		{name: "stream create and destroy", gpu: 7000, null: 200, setup: streamCreate},
		{name: "stream query", gpu: 1400, null: 40, setup: streamQuery},
		{name: "stream synchronize", gpu: 1500, null: 40, setup: streamSynchronize},
	}
}

func eventCreate(r *rig) (loops, error) {
	return r.withTwin(C.twin_event_create, repeat(func() error {
		event, err := r.ctx.NewEvent()
		if err != nil {
			return err
		}
		return event.Close()
	}))
}

func eventRecord(r *rig) (loops, error) {
	return r.withTwin(C.twin_event_record, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = r.event.Record(r.stream)
		}
		return err
	})
}

func eventQuery(r *rig) (loops, error) {
	return r.withTwin(C.twin_event_query, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			_, err = r.event.Query()
		}
		return err
	})
}

func eventSynchronize(r *rig) (loops, error) {
	return r.withTwin(C.twin_event_synchronize, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = r.event.Synchronize()
		}
		return err
	})
}

func streamCreate(r *rig) (loops, error) {
	return r.withTwin(C.twin_stream_create, repeat(func() error {
		stream, err := r.ctx.NewStream()
		if err != nil {
			return err
		}
		return stream.Close()
	}))
}

func streamQuery(r *rig) (loops, error) {
	return r.withTwin(C.twin_stream_query, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			_, err = r.stream.Query()
		}
		return err
	})
}

func streamSynchronize(r *rig) (loops, error) {
	return r.withTwin(C.twin_stream_synchronize, func(calls int) (err error) {
		for ; calls > 0 && err == nil; calls-- {
			err = r.stream.Synchronize()
		}
		return err
	})
}
