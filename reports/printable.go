package reports

// Printable escapes whatever in the text a terminal would act on, and keeps its lines.
func Printable(text string) string { return visibleText(text) }
