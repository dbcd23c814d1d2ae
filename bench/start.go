package main

import "time"

func (s *session) start() {
	var memory [2][]int64
	once := func(which int, start func() *target) func() time.Duration {
		return func() time.Duration {
			t := start()
			defer t.stop()
			time.Sleep(200 * time.Millisecond)
			memory[which] = append(memory[which], t.memory())
			return t.startUp
		}
	}
	r := alternate(9, once(0, func() *target { return s.fake("--in-memory") }), once(1, s.moto))
	report("Start to first answer, in memory", "%.1f ms: 1/%.0f of moto (%.0f ms)", ratio(r[0], time.Millisecond), ratio(r[1], r[0]), ratio(r[1], time.Millisecond))
	ours, theirs := median(memory[0]), median(memory[1])
	report("Idle memory (resident)", "%.1f MiB: 1/%.1f of moto (%.0f MiB)", ratio(ours, 1<<20), ratio(theirs, ours), ratio(theirs, 1<<20))
}

func (s *session) motoStartUp() time.Duration {
	return alternate(3, func() time.Duration {
		t := s.moto()
		defer t.stop()
		return t.startUp
	})[0]
}
