package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestSplitWordsInvertsEscaping(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := rapid.SliceOf(rapid.StringOfN(rapid.RuneFrom([]rune("a/ \n\t'\"\\é@")), 1, 8, -1)).Draw(t, "words")
		var text strings.Builder
		for _, word := range expected {
			switch rapid.IntRange(0, 2).Draw(t, "style") {
			case 0:
				text.WriteString(`\` + strings.Join(strings.Split(word, ""), `\`))
			case 1:
				text.WriteString(`"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`)
			default:
				text.WriteString(`'` + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(word) + `'`)
			}
			text.WriteString("\r\n")
		}
		if actual := splitWords(text.String()); !slices.Equal(actual, expected) {
			t.Fatalf("splitWords(%q) = %q, expected %q", text.String(), actual, expected)
		}
	})
}

func TestSnapshotInputsOutlivesTheBuildDirectory(t *testing.T) {
	build := t.TempDir()
	t.Chdir(build)
	for _, name := range []string{"a.o", "libown.a", "exports.map", "libout.so"} {
		if err := os.WriteFile(name, []byte(name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	record := linkRecord{Directory: t.TempDir(), InputIndex: -1}
	args := strings.Fields("-shared -soname libout.so -o libout.so --dependency-file=link.d -rpath=/opt/lib --version-script=exports.map a.o -L . -lown -lm")
	if err := record.snapshotInputs(args, []string{build}); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(build); err != nil {
		t.Fatal(err)
	}
	expected := "-shared -soname libout.so -rpath-link /opt/lib --version-script RECORD/7/exports.map RECORD/8/a.o -LRECORD/9 -LBUILD -lown -lm"
	if actual := strings.NewReplacer(record.Directory, "RECORD", build, "BUILD").Replace(strings.Join(record.Args, " ")); actual != expected {
		t.Errorf("Args = %s\nexpected %s", actual, expected)
	}
	if actual := filepath.Base(record.Args[record.InputIndex]); actual != "a.o" {
		t.Errorf("InputIndex selects %q, expected a.o", actual)
	}
	for _, name := range []string{"7/exports.map", "8/a.o", "9/libown.a"} {
		if content, err := os.ReadFile(filepath.Join(record.Directory, name)); string(content) != filepath.Base(name) {
			t.Errorf("snapshot %s has %q: %v", name, content, err)
		}
	}
}

func TestParseLinkMap(t *testing.T) {
	loadedFiles, sections := parseLinkMap(`Discarded input sections

 .text.duplicate  0x0000000000000000       0x10 /b/a.o

Linker script and memory map

LOAD /b/my project/a.o
.text           0x0000000000001040      0x200
 *(.text.unlikely .text.*_unlikely .text.unlikely.*)
 .text.unlikely
                0x0000000000001040       0x10 /b/a.o
 .text          0x0000000000001050        0x0 /b/empty.o
 .text          0x0000000000001050       0x20 /b/my project/a.o
                0x0000000000001050                main
 *fill*         0x0000000000001070        0x8
 .text._ZN4long4nameEv
                0x0000000000001080       0x30 /b/libx.a(x.o)

.rodata         0x0000000000002000       0x20
 .rodata.str1.1
                0x0000000000002000        0x8 /b/a.o
 .rodata        0x0000000000002010       0x10 /b/a.o

.data.rel.ro    0x0000000000003000       0x20
 .data.rel.ro   0x0000000000003000       0x20 /b/a.o
`)
	expected := []inputSection{
		{".text", ".text", "/b/my project/a.o"}, {".text", ".text._ZN4long4nameEv", "/b/libx.a(x.o)"}, {".rodata", ".rodata", "/b/a.o"},
	}
	if difference := cmp.Diff(expected, sections); difference != "" || !slices.Equal(loadedFiles, []string{"/b/my project/a.o"}) {
		t.Errorf("loaded files %q; sections (-expected +actual):\n%s", loadedFiles, difference)
	}
}

func TestLayoutScriptIgnoresDirectoriesAndInputOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z]{1,6}`), 1, 20, rapid.ID).Draw(t, "names")
		seed := rapid.IntRange(1, 1<<30).Draw(t, "seed")
		generate := func(directory string, names []string) string {
			var sections []inputSection
			for _, name := range names {
				sections = append(sections, inputSection{".text", ".text." + name, directory + "a.o"})
			}
			return strings.ReplaceAll(generateLayoutScript(sections, seed), directory, "")
		}
		if base, head := generate("/base/", names), generate("/head/", rapid.Permutation(names).Draw(t, "moved")); base != head {
			t.Fatalf("the scripts differ:\n%s\n%s", base, head)
		}
	})
}
