package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
)

// The names are few, so that they collide: p-a is also what a pool p calls its entry in a.
var (
	domainNames = []string{"a", "b", "c", "d"}
	poolNames   = []string{"p", "p", "p", "q", "q", "r"}
	entryNames  = []string{"old", "old", "md", "p-a", "q-b"}
)

// author writes a random script.
type author struct{ *rand.Rand }

// Random returns the script for a seed.
func Random(seed uint64) []string {
	a := author{rand.New(rand.NewPCG(seed, 1))}
	usual := a.oneOf("apply", "ssa", "ssa", "replace", "patch")
	first := "pool p " + a.size() + a.maybe(2, " "+a.domains()) + a.maybe(3, "; "+a.entry()) + a.maybe(5, "; pool q "+a.size()) + a.maybe(8, "; concurrency 2")
	// Half of the scripts are about rollouts.
	rolling := a.IntN(2) == 0
	if rolling && a.IntN(2) > 0 {
		first += "; " + a.gate()
	} else if a.IntN(4) == 0 {
		first += "; ungate"
	}
	first += a.maybe(2, "; pool p "+a.oneOf("rolling", "rolling", "ondelete", "4 manual", "2each manual", "atonce"))
	// A third spill, and a third have weights or adopt.
	spilling, uneven := a.IntN(3) == 0, a.IntN(3) == 0
	if spilling {
		first += "; pool p " + a.oneOf("3", "4", "6", "1", "3..9", "0..6") + " spill=20"
	}
	script := []string{usual + " " + first, "settle"}
	for range 2 + a.IntN(4) {
		if a.IntN(4) == 0 {
			script = append(script, a.event())
		}
		if spilling && a.IntN(3) > 0 {
			script = append(script, a.event(), a.oneOf("settle", a.run()))
		}
		if uneven && a.IntN(3) > 0 {
			script = append(script, a.unevenEdit(usual)...)
		}
		if rolling && a.IntN(3) > 0 {
			script = append(script, a.rolloutEvent(usual), a.run())
		}
		how := usual
		if a.IntN(6) == 0 {
			how = a.oneOf("apply", "ssa", "replace", "patch")
		}
		script = append(script, a.maybe(8, "missed ")+how+" "+a.edit()+a.maybe(4, "; "+a.edit()))
		if pause := a.IntN(8); pause < 5 {
			script = append(script, a.run())
		} else if pause == 5 {
			script = append(script, "settle")
		}
	}
	return a.withSchedule(a.withTrouble(a.withWorkloads(a.withNames(a.withTerms(script, usual), usual))), usual)
}

// insert puts steps somewhere after the Cluster has first settled.
func (a author) insert(script []string, steps ...string) []string {
	return slices.Insert(script, 2+a.IntN(len(script)-1), steps...)
}

// withNames has the user name Machines, in a third of the scripts.
func (a author) withNames(script []string, how string) []string {
	for range max(0, a.IntN(9)-5) {
		name := fmt.Sprint(a.oneOf("request", "request", "mark", "mark", "delete", "cancel"), " p-", a.domain(), " ", a.IntN(3))
		script = a.insert(script, a.oneOf(name, name, name, how+" pool p "+a.oneOf("manual", "automatic", "atonce", "inturn")), a.run())
	}
	return script
}

// withWorkloads puts a database, local volumes or a cordon on the first Machines, and has things go wrong in the workload cluster.
func (a author) withWorkloads(script []string) []string {
	onNode := func(verb string) string { return fmt.Sprint(verb, " p-", a.domain(), " ", a.IntN(3)) }
	for _, step := range []string{
		a.maybe(4, a.oneOf("hold ", "hold ", "crash ")+a.domain()), a.maybe(8, "release "+a.domain()),
		a.maybe(6, "unreachable"), a.maybe(8, "reachable"), a.maybe(8, "check false"),
	} {
		if step != "" {
			script = a.insert(script, step)
		}
	}
	for _, step := range []string{a.maybe(2, "database"), a.maybe(3, onNode("volume")), a.maybe(3, onNode("volume")), a.maybe(10, onNode("cordon")), a.maybe(12, "no-access")} {
		if step != "" {
			script = slices.Insert(script, 2, step)
		}
	}
	return script
}

// withTrouble adds restores, an unreliable API server, a short --stuck-after and kubelets that report another version.
func (a author) withTrouble(script []string) []string {
	if a.IntN(3) == 0 {
		script = a.insert(script, "restore"+a.maybe(2, " disconnected"), a.oneOf(a.run(), a.run(), "settle"))
		script = a.insert(script, "connect")
	}
	var setup []string
	for _, step := range []string{a.maybe(3, "flaky"), a.maybe(4, "stuck-after 60"), a.maybe(8, "odd-kubelets"), a.maybe(2, "health-checks")} {
		if step != "" {
			setup = append(setup, step)
		}
	}
	return append(setup, script...)
}

// withSchedule adds windows, freezes, timed pauses and staging to a quarter of the scripts.
func (a author) withSchedule(script []string, how string) []string {
	if a.IntN(4) > 0 {
		return script
	}
	first := slices.Index(script, "settle") + 1
	for range 1 + a.IntN(3) {
		window := fmt.Sprintf("window %d:%d %s %s", a.IntN(24), 30*a.IntN(2), a.oneOf("4h", "9h"), a.oneOf("UTC", "Europe/Berlin", "Asia/Kolkata"))
		edit := a.oneOf(window, window, "freeze 0s "+a.oneOf("1m", "3h"), "freeze 1m 2h", "after 0", "after 600", "gate each")
		script = slices.Insert(script, first+a.IntN(len(script)-first), how+" "+edit)
		script = slices.Insert(script, first+a.IntN(len(script)-first), a.oneOf("image second", "image third", "approve", "pause 2m", "wait 20000", "staging held"))
	}
	return script
}

// withTerms adds evacuations that change their terms, or end by themselves, to a quarter of the scripts.
func (a author) withTerms(script []string, how string) []string {
	if a.IntN(4) > 0 {
		return script
	}
	domain := a.domain()
	evacuate := how + " evacuate " + domain
	script = a.insert(script, evacuate+a.oneOf(" keep", " keep drain", " giveup for=30", " giveup for=600", " keep for=30"), a.oneOf("settle", a.run()))
	return append(script, a.oneOf(a.run(), how+" undo "+domain, evacuate+" giveup", evacuate+" giveup for=30"), a.run())
}

func (a author) oneOf(choices ...string) string { return choices[a.IntN(len(choices))] }

// maybe returns text once in n times.
func (a author) maybe(n int, text string) string {
	if a.IntN(n) == 0 {
		return text
	}
	return ""
}

func (a author) domain() string { return domainNames[a.IntN(3)] }

func (a author) domains() string {
	return "in=" + a.oneOf("all", "all", "a", "b", "c", "a,b", "b,c", "a,c", "a,b,c", "a,d")
}

func (a author) bounds() string {
	least := a.IntN(3) * a.IntN(3)
	return fmt.Sprint(least, "..", least+a.IntN(7))
}

func (a author) size() string {
	return a.oneOf(strconv.Itoa(a.IntN(9)), strconv.Itoa(a.IntN(9)), a.bounds(), a.bounds(), fmt.Sprint(a.IntN(3), "each"))
}

func (a author) entry() string {
	name, size := a.oneOf(entryNames...), a.oneOf(strconv.Itoa(a.IntN(4)), "2", a.bounds())
	anywhere := " in=c"
	if name == "old" {
		size, anywhere = a.oneOf(size, size, "byclass"), ""
	}
	return "entry " + name + " " + size + a.oneOf(" in=a", " in=b", " in="+a.domain(), " via="+a.domain(), anywhere)
}

func (a author) edit() string {
	p, e := a.oneOf(poolNames...), a.oneOf(entryNames...)
	return a.oneOf(
		"pool "+p+" "+a.size(), "pool p "+a.size(), "pool p "+a.size(), "pool "+p+" "+a.domains(), "pool p "+a.domains(), "pool p "+a.size()+" "+a.domains(),
		"evacuate "+a.domain(), "evacuate "+a.domain()+" giveup", "undo "+a.domain(), a.oneOf("declare d", "declare d", "undeclare "+a.oneOf(domainNames...)),
		"rename "+p+" "+a.oneOf(poolNames...), "drop "+a.oneOf(p, e), a.entry(),
		"drop "+e+"; pool "+p+" replaces="+e, "drop old; drop q; pool p replaces=old,q",
		"revert", "revert", "upgrade", a.oneOf("concurrency 2", "concurrency", "pool "+p+" replaces="),
	)
}

func (a author) run() string { return fmt.Sprint("run ", a.IntN(1000), " ", 5<<a.IntN(7)) }

func (a author) gate() string {
	return "gate" + a.maybe(2, " order="+a.oneOf("c", "c,a", "b,c,a")) + a.maybe(3, " soak=20") + a.maybe(4, " manual") + a.maybe(3, a.oneOf(" check", " blind"))
}

func (a author) rolloutEvent(how string) string {
	return a.oneOf("image first", "image second", "image second", "image third", "image "+crashImage, "image "+badImage, how+" upgrade", "break p-"+a.domain(),
		a.oneOf("pause", "resume", "approve"), how+" "+a.oneOf(a.gate(), a.gate(), "ungate"))
}

func (a author) unevenEdit(how string) []string {
	domain, weight := a.domain(), a.oneOf("0", "0", "1", "50", "200", "1000")
	if a.IntN(3) == 0 {
		return []string{how + " entry md " + a.oneOf("1", "2", a.bounds()) + " in=" + domain, a.oneOf("settle", a.run()),
			how + " drop md; pool " + a.oneOf(poolNames...) + a.maybe(2, " "+a.size()) + " entry=" + a.oneOf(domain, domain, a.domain()) + ":md"}
	}
	return []string{how + " " + a.oneOf("weigh "+domain+" "+weight, "pool p weight="+domain+":"+weight, "pool p weight="+domain+":",
		"pool p entry="+domain+":"+a.oneOf("", "", "md", "p-a"), "pool p spill="+a.oneOf("0", "20")), a.run()}
}

func (a author) event() string {
	return a.oneOf("kill "+a.domain(), "kill "+a.domain(), "slow "+a.domain(), "mend "+a.domain(), fmt.Sprint("scale p-", a.domain(), " ", a.IntN(5)))
}

// RandomEdit returns a script that ends at rest or with a rollout that waits for approval, and one more edit or image.
func RandomEdit(seed uint64) (script []string, edit string) {
	a := author{rand.New(rand.NewPCG(seed, 2))}
	script = []string{
		"apply pool p " + a.size() + a.maybe(2, " "+a.domains()) + a.maybe(3, "; "+a.entry()) + a.maybe(4, "; pool q "+a.size()) + a.maybe(6, "; pool p 4 manual"), "settle",
		"apply " + a.edit(), "settle", "wait 120", "settle", a.maybe(3, fmt.Sprint("scale p-", a.domain(), " ", 1+a.IntN(3))), "settle",
	}
	edit = a.oneOf(a.edit(), a.edit(), a.edit(), a.edit()+"; "+a.edit(), "weigh "+a.domain()+" "+a.oneOf("0", "50", "200"), "image second")
	if a.IntN(3) == 0 {
		script = append(script, "apply gate "+a.oneOf("manual", "each"), "image second", "settle")
		edit = a.oneOf(edit, "ungate", "gate", "pool p atonce", "pool p automatic", "image first", "image third")
	}
	return slices.DeleteFunc(script, func(step string) bool { return step == "" }), edit
}
